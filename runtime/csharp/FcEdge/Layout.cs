namespace FcEdge;

/// <summary>The columns of a history for some labels, and where each named value goes among them.</summary>
internal sealed class Layout
{
    private readonly Card _card;
    private readonly Dictionary<string, int> _byLabel, _byField;

    /// <summary>Readings without a label have the label "", which is a new one to a model that takes labels.</summary>
    public Layout(ModelFile model, IReadOnlyList<string> given, Aggregate? aggregate)
    {
        var card = _card = model.Card;
        var takesLabels = card.Labels.Count > 0;
        if (!takesLabels && given is not [""])
            throw new ArgumentException(
                $"This model's columns are fixed, so it takes no label. "
                + $"Give the values by column: {card.Columns.Listed()}.");
        string[] labels = [.. given.Select(Spelled).Distinct()];
        var fields = takesLabels ? card.Fields : card.Columns;
        _byLabel = labels.Index().ToDictionary(each => each.Item, each => each.Index);
        _byField = fields.Index().ToDictionary(each => each.Item, each => each.Index);
        T[] Each<T>(IReadOnlyList<string> some, Func<string, string, T> make) =>
            [.. labels.SelectMany(_ => some, make)];
        Names = takesLabels
            ? new(Each(fields, Name), Each(card.SeriesFields, Name), Each(card.KnownFields, Name),
                [.. labels.Select(label => (long)card.Labels.PlaceOf(label))])
            : FcEdge.Columns.Of(card);
        Series = Each(takesLabels ? card.SeriesFields : card.Series, Place);
        Known = Each(takesLabels ? card.KnownFields : card.Known, Place);
        var ahead = Known.ToHashSet();
        Columns = [.. Names.All.Select((name, at) =>
            new Column(name, fields[at % fields.Count], ahead.Contains(at), model, aggregate))];
        Log = model.Schema.SalesLog;
    }

    public Columns Names { get; }

    public Column[] Columns { get; }

    public int[] Series { get; }

    public int[] Known { get; }

    /// <summary>
    /// Whether each reading is an event, so that none repeats another and no period is known to be whole.
    /// </summary>
    public bool Log { get; }

    /// <summary>Whether a period may take several readings.</summary>
    public bool Aggregates => Columns[0].How is not null;

    public double[] Blank() => Array.ConvertAll(Columns, _ => double.NaN);

    /// <summary>A reading's values with the places of their columns, without those that are missing.</summary>
    public List<(int Place, double Value)> Cells(Reading reading) =>
    [
        .. from given in reading.Values
           let place = Place(reading.Label, given.Key)
           let value = Columns[place].Number(given.Value)
           where !double.IsNaN(value)
           select (place, value),
    ];

    /// <summary>Whether a row holds known covariates and no measurement.</summary>
    public bool IsPlan(double[] row) => !IsMeasured(row) && Holds(row, Role.Known);

    public bool IsMeasured(double[] row) => Holds(row, Role.Measured);

    /// <summary>
    /// Fills a row's gaps with what goes without saying after the row before it: static fields, and a log's zeros.
    /// </summary>
    public double[] Carried(double[] before, double[] row) =>
    [
        .. row.Select((value, at) => !double.IsNaN(value) || double.IsNaN(before[at]) ? value
            : Columns[at].Role == Role.Static ? before[at]
            : Columns[at].ZeroIfAbsent ? 0 : double.NaN),
    ];

    /// <summary>The values at these places, with NaN for each -1.</summary>
    public static double[] Pick(double[] row, int[] places) =>
        Array.ConvertAll(places, place => place < 0 ? double.NaN : row[place]);

    private bool Holds(double[] row, Role role) =>
        row.Where((value, at) => !double.IsNaN(value) && Columns[at].Role == role).Any();

    private int Place(string? label, string field)
    {
        var owner = _byLabel.GetValueOrDefault("");
        if (label is not null && !_byLabel.TryGetValue(label, out owner)
            && !_byLabel.TryGetValue(Spelled(label), out owner))
            throw new ArgumentException(
                $"This stream is not that of the label {label}. Give each label a stream of its own.");
        return _byField.TryGetValue(field, out var place)
            ? owner * _byField.Count + place
            : throw new ArgumentException($"The model has no column {field}; it has {_byField.Keys.Listed()}.");
    }

    private string Spelled(string label) =>
        Column.Find(_card.Labels, label) is >= 0 and var at ? _card.Labels[at] : label;

    /// <summary>Each label's columns are named as the card names those of its first.</summary>
    private string Name(string label, string field) =>
        label == "" ? field : label + _card.Columns[_byField[field]][_card.Labels[0].Length..];
}
