namespace FcEdge;

/// <summary>
/// What the rows of one period gave for one column, and how many rows the periods before it have had of late.
/// </summary>
internal readonly record struct Cell(double Value, int Count, long Tick, double Usual)
{
    // A period is short with under this share of its usual rows. Each short one lowers what is usual.
    private const double Whole = 0.75, Fading = 0.9;

    public static readonly Cell Nothing = new(double.NaN, 0, long.MinValue, 0);

    internal bool IsShort => Count < Whole * Usual;

    public Cell Next() => Nothing with { Usual = IsShort ? Fading * Usual : Count };

    /// <summary>
    /// A period with one more row. If it revises, a value that is not later than the last replaces all before it.
    /// </summary>
    public static Cell[] Merged(Cell[]? period, Row row, Layout layout, bool revises = false) =>
    [
        .. row.Values.Select((value, place) =>
        {
            var old = period?[place] ?? Nothing;
            var count = revises && row.Tick <= old.Tick ? 1 : old.Count + 1;
            var combined = layout.Columns[place].Combined(old.Value, value, count);
            return double.IsNaN(value) ? old : new(combined, count, row.Tick, old.Usual);
        }),
    ];
}

internal sealed record Row(long Tick, double[] Values);

/// <summary>
/// The last whole rows of a stream, and what is known of the periods that follow. A window is never changed, so an
/// earlier one can be kept and returned to.
/// </summary>
/// <param name="Rows">One more than the model reads, so that the last can be judged by those before it</param>
/// <param name="Period">The readings of the latest period: at Slot, or at the next while it is Unfinished</param>
/// <param name="Ahead">The known covariates that were given for later periods</param>
/// <param name="Slot">The period of the last row, or null before the first</param>
/// <param name="Tick">That of the latest reading. Spacing is how far apart the readings have been of late.</param>
/// <param name="Began">The tick of the stream's first reading, while its period is the latest</param>
/// <param name="Outside">That of the last reading outside the opening hours, while the clock has room for such</param>
internal sealed record Window(
    double[][] Rows,
    Cell[] Period,
    Dictionary<long, Cell[]> Ahead,
    long? Slot = null,
    bool Unfinished = false,
    long? Tick = null,
    long? Spacing = null,
    long? Began = null,
    long? Outside = null)
{
    internal long? Latest => Slot + (Unfinished ? 1 : 0);

    public static Window Empty(Layout layout, int context) => new(
        [.. Enumerable.Repeat(layout.Blank(), context + 1)], Array.ConvertAll(layout.Columns, _ => Cell.Nothing), []);

    /// <summary>The known covariates that were given for a period, with NaN for the others.</summary>
    public double[] Planned(long slot, Layout layout) =>
        Ahead.TryGetValue(slot, out var plan) ? Array.ConvertAll(plan, cell => cell.Value) : layout.Blank();

    /// <summary>
    /// Ready for the first reading of the period at this slot, with gaps for the periods that had none.
    /// </summary>
    public Window Before(long slot, Layout layout)
    {
        var absent = (int)Math.Min(slot - 1 - Slot ?? Rows.Length, Rows.Length);
        var gap = Enumerable.Range(-absent, absent).Select(age =>
            layout.Carried(Rows[^1], Planned(slot + age, layout)));
        return this with
        {
            Rows = absent == 0 ? Rows : [.. Rows[absent..], .. gap],
            Period = Array.ConvertAll(Period, cell => cell.Next()),
            Ahead = Ahead.Count == 0 ? Ahead : Ahead.Where(plan => plan.Key >= slot).ToDictionary(),
            Slot = slot - 1,
            Unfinished = true,
            Began = null,
        };
    }

    /// <summary>
    /// With this row as the whole of the latest period, over the covariates that were given ahead for it.
    /// </summary>
    public Window Finished(IEnumerable<double> row, Layout layout)
    {
        var whole = row.Zip(Planned(Latest!.Value, layout), (value, plan) => double.IsNaN(value) ? plan : value);
        var earlier = Unfinished ? Rows.AsSpan(1..) : Rows.AsSpan(..^1);
        double[][] rows = [.. earlier, layout.Carried(earlier[^1], [.. whole])];
        return this with { Rows = rows, Slot = Latest, Unfinished = false };
    }

    /// <summary>
    /// The same rows on a clock with other opening hours. Those that it has no period for are left out.
    /// </summary>
    public Window Moved(Clock from, Clock to, Layout layout)
    {
        var ahead = Ahead.Where(plan => to.IsOpen(from.TickAt(plan.Key)))
            .ToDictionary(plan => to.Slot(from.TickAt(plan.Key)), plan => plan.Value);
        if (Slot is not { } last)
            return this with { Ahead = ahead };
        var slot = to.Slot(from.TickAt(Latest!.Value)) - (Unfinished ? 1 : 0);
        var rows = Enumerable.Range(1 - Rows.Length, Rows.Length).Select(age => to.TickAt(slot + age)).Select(tick =>
            from.IsOpen(tick) && last - from.Slot(tick) is var age && age < Rows.Length
                ? Rows[Rows.Length - 1 - age]
                : layout.Blank());
        return this with { Rows = [.. rows], Slot = slot, Ahead = ahead };
    }

    /// <summary>
    /// For a model whose columns were at these places, or at -1 if they are new. Its context may differ too.
    /// </summary>
    public Window Rearranged(int[] places, Layout layout, int context)
    {
        Cell[] Taken(Cell[] period) => Array.ConvertAll(places, place => place < 0 ? Cell.Nothing : period[place]);
        var rows = Enumerable.Repeat(layout.Blank(), context).Concat(Rows.Select(row => Layout.Pick(row, places)));
        return this with
        {
            Rows = [.. rows.TakeLast(context + 1)],
            Period = Taken(Period),
            Ahead = Ahead.ToDictionary(plan => plan.Key, plan => Taken(plan.Value)),
        };
    }
}
