using static System.Globalization.CultureInfo;

namespace FcEdge;

internal enum Role { Measured, Known, Static }

/// <summary>How one column of a history takes its values.</summary>
internal sealed class Column
{
    private const double Largest = 1e150; // Anything larger is a gap, so that sums and squares stay finite.

    private readonly IReadOnlyList<string>? _categories;
    private readonly double[] _gaps; // The numbers that stand for "missing".

    public Column(string name, string column, bool known, ModelFile model, Aggregate? asked)
    {
        var (card, schema) = (model.Card, model.Schema);
        // A model with fixed columns has label/field where its long table had the field.
        var field = card.Labels.Count == 0 && schema.LabelColumns.Length > 0 ? column.Split('/')[^1] : column;
        Name = name;
        Role = schema.Static.Contains(field) ? Role.Static : known ? Role.Known : Role.Measured;
        ZeroIfAbsent = schema.SalesLog && Role != Role.Static && !schema.Covariates.Contains(field);
        _categories = card.Categories.GetValueOrDefault(column) ?? card.Categories.GetValueOrDefault(field);
        How = (asked ?? Trained(schema)) switch
        {
            null => null,
            _ when Role == Role.Static || _categories is not null => Aggregate.Last,
            _ when schema.SalesLog && !ZeroIfAbsent => Aggregate.Mean,
            var how => how,
        };
        _gaps =
        [
            .. schema.Options.NaValues.Select(text =>
                double.TryParse(text, InvariantCulture, out var gap) ? gap : double.NaN),
            .. schema.Options.Sentinels.Where(pair => pair[0].ValueEquals(field)).Select(pair => pair[1].GetDouble()),
        ];
    }

    public string Name { get; }

    public Role Role { get; }

    /// <summary>How the values of one period combine, or null if a period takes only one.</summary>
    public Aggregate? How { get; }

    /// <summary>Whether a period without a value had none to count, as in a log of sales.</summary>
    public bool ZeroIfAbsent { get; }

    public double Number(object? value)
    {
        if (_categories is not null) // A blank may be a category too.
            return Find(_categories, Convert.ToString(value, InvariantCulture) ?? "") is >= 0 and var at
                ? at : double.NaN;
        if (value is string or not (IConvertible or null))
            throw new ArgumentException($"{Name} takes numbers, not the text \"{value}\".");
        var number = Convert.ToDouble(value ?? double.NaN, InvariantCulture);
        return Math.Abs(number) < Largest && !_gaps.Contains(number) ? number : double.NaN;
    }

    /// <summary>What <paramref name="count"/> values come to, given what all but the last came to.</summary>
    public double Combined(double before, double last, int count) => (How, count) switch
    {
        (Aggregate.Mean, > 1) => before + (last - before) / count,
        (Aggregate.Sum, > 1) => before + last,
        _ => last,
    };

    /// <summary>The place of a text in a list, whatever its case; or -1.</summary>
    public static int Find(IReadOnlyList<string> texts, string text) => texts.PlaceOf(text) is >= 0 and var exact
        ? exact
        : texts.ToList().FindIndex(each => each.Equals(text.Trim(), StringComparison.OrdinalIgnoreCase));

    private static Aggregate? Trained(Schema schema) => schema.Options.Aggregate switch
    {
        null => schema.SalesLog ? Aggregate.Mean : null,
        "count" => Aggregate.Sum,
        var how => Enum.Parse<Aggregate>(how, ignoreCase: true),
    };
}
