namespace FcEdge;

/// <summary>
/// The window before a gap, the slot after it, and the last slot, if any, from which the stream may go back.
/// </summary>
internal sealed record Leap(Window Window, long To, long? Expires)
{
    public bool Stands(long? latest) => Expires is null || latest <= Expires;
}

/// <summary>A row that is not taken, or not yet.</summary>
internal sealed class SkippedException(string reason) : Exception(reason);

/// <summary>Which readings to believe, and where each belongs: runtime/fc_runtime/stream/timeline.py in C#.</summary>
/// <remarks>
/// A row far ahead of the others is held, and believed only if the next period follows it. Should that prove wrong,
/// two periods in a row from the gap that it left take the stream back to where it was. That can be undone likewise.
/// </remarks>
/// <param name="zoneGiven">Whether the caller chose the calendar's zone, so that no reading may change it</param>
internal sealed class Timeline(Layout layout, Calendar calendar, int context, bool zoneGiven)
{
    private const long LongestGap = 731 * Calendar.Day, Quiet = Calendar.Week + Calendar.Day;
    private const int FewestGapRows = 12, MostHeld = 1000, MostLeaps = 4;
    private const int FirstRows = 24; // For so long the first rows of all may prove to have had a wrong clock.
    private const double Finer = 0.85; // Readings are finer than the periods if they are less than this share apart.

    private readonly Clock _trained = new(calendar);
    private readonly long _far =
        calendar.Dated ? Math.Min(context, Math.Max(FewestGapRows, LongestGap / calendar.Length)) : context;

    public Layout Layout => layout;

    public Clock Clock { get; set; } = new(calendar);

    public Window Window { get; set; } = Window.Empty(layout, context);

    public List<Leap> Leaps { get; set; } = [];

    public List<Row> Held { get; set; } = [];

    /// <summary>
    /// Takes a row. <paramref name="whole"/> is given the window after each period that is now whole, or has more in
    /// it.
    /// </summary>
    public ReadingStatus Add(ReadingTime? time, double[] values, Action<Window> whole)
    {
        var ticks = time is { } given ? Align(given).Ticks(given) : [NextTick(values)];
        try
        {
            return Add(new Row(ticks[0], values), whole);
        }
        catch (SkippedException) when (ticks[^1] != ticks[0])
        {
            return Add(new Row(ticks[^1], values), whole);
        }
    }

    /// <summary>
    /// Takes a history's rows. Those come in order, so none is doubted, and a log's last period is whole.
    /// </summary>
    public void AddPast(IEnumerable<Row> rows)
    {
        foreach (var row in rows)
        {
            var slot = Locate(row);
            if (IsAhead(row, slot))
                Plan(row, slot);
            else
                Take(row, slot, _ => { });
        }
        if (layout.Log && Window.Unfinished)
            Window = Finished(Window);
    }

    /// <summary>
    /// An empty timeline takes the phase of its first reading, and any follows its zone, as a table would.
    /// </summary>
    public Clock Align(ReadingTime time)
    {
        var empty = Window is { Slot: null, Ahead.Count: 0 };
        if (!zoneGiven && (empty || Clock.Calendar.Absolute))
            Clock = Clock.InZoneOf(time, _trained);
        if (empty && !(layout.Aggregates && Clock.Calendar.Monthly))
            Clock = Clock.Aligned(Clock.Ticks(time)[0]);
        return Clock;
    }

    /// <summary>Takes a saved window, and moves it to the model's opening hours if a refit has changed those.</summary>
    public void Restore(Window window, Calendar saved)
    {
        (Window, Clock, var own) = (window, new Clock(saved), _trained.Calendar);
        var same = saved.Open.SelectMany(run => run).SequenceEqual(own.Open.SelectMany(run => run));
        if (same || (window.Outside is not null && own.Closes))
            return;
        Window = window with { Outside = null };
        Move(saved with { Origin = own.Origin - own.Origin % own.Step + saved.Origin % own.Step, Open = own.Open });
    }

    public string Name(long slot) => Clock.TimeAt(slot)?.ToString() ?? $"Row {slot}";

    private long NextTick(double[] values)
    {
        if (Window.Slot is null && Clock.Calendar.Dated)
            throw new ArgumentException("The first reading needs a time.");
        var last = Window.Latest ?? -1;
        return Clock.TickAt(1 + (layout.IsPlan(values) ? Window.Ahead.Keys.Append(last).Max() : last));
    }

    private ReadingStatus Add(Row row, Action<Window> whole)
    {
        if (_trained.Calendar.Closes && layout.IsMeasured(row.Values))
            MakeRoom(row.Tick);
        var (slot, before, latest) = (Locate(row), Window, Window.Latest);
        if (IsAhead(row, slot))
        {
            Plan(row, slot);
            return ReadingStatus.Ahead;
        }
        if (latest is { } now && (slot < now || slot > now + _far))
        {
            Doubt(row, slot, now, whole);
        }
        else
        {
            Take(row, slot, whole);
            Held = [];
            if (latest is null || slot > latest + 1)
                Remember(new Leap(before, slot, slot + (latest is null ? FirstRows : 0)));
        }
        return Window.Unfinished ? ReadingStatus.Pending : ReadingStatus.Ok;
    }

    /// <summary>
    /// A reading outside the model's days and hours opens all of them, until a week has passed without another.
    /// </summary>
    private void MakeRoom(long tick)
    {
        if (Clock.Slot(tick) < Window.Latest || Clock.Slot(tick) > Window.Latest + _far)
            return;
        var now = Clock.Calendar;
        var hours = now.Closes ? Clock : new Clock(now with { Open = _trained.Calendar.Open });
        if (!hours.IsOpen(tick))
            Window = Window with { Outside = tick };
        else if (Window is { Outside: { } outside, Unfinished: false } && Math.Abs(tick - outside) >= Quiet)
            Window = Window with { Outside = null };
        if (now.Closes != (Window.Outside is null))
            Move(now.Closes ? now with { Open = [] } : hours.Calendar);
    }

    private void Move(Calendar other)
    {
        var to = new Clock(other);
        (Window, Clock, Leaps, Held) = (Window.Moved(Clock, to, layout), to, [], []);
    }

    private bool IsAhead(Row row, long slot) =>
        (Window.Slot is null || slot > Window.Latest) && layout.IsPlan(row.Values);

    private void Remember(Leap leap) =>
        Leaps = [.. Leaps.Where(each => each.Stands(leap.To)).Append(leap).TakeLast(MostLeaps)];

    /// <summary>
    /// The window that the stream left and that a row at this slot would continue, if it may still return there.
    /// </summary>
    private Window? WayBack(long slot, long latest) => Leaps.Find(leap => leap.Stands(latest)
        && (leap.Window.Latest is { } left ? left < slot && slot < leap.To : slot < leap.To - _far))?.Window;

    /// <summary>Deals with a row that is late or far ahead.</summary>
    private void Doubt(Row row, long slot, long latest, Action<Window> whole)
    {
        var skipped = new SkippedException(slot > latest
            ? $"{Name(slot)} is {slot - latest} rows ahead; it waits for the next to agree."
            : $"{Name(slot)} is late: the stream is at {Name(latest)}.");
        var start = WayBack(slot, latest) ?? (slot > latest ? Window : throw skipped);
        var first = Held.Count == 0 ? slot : Clock.Slot(Held[0].Tick);
        if (slot <= first || slot > first + _far || first > latest != slot > latest)
        {
            Held = [.. Held.Take(first == slot ? MostHeld : 0), row];
            throw skipped;
        }
        Leaps.RemoveAll(leap => leap.To > first || !leap.Stands(first));
        Remember(new Leap(start, first, start.Slot is null ? first + FirstRows : null));
        if (slot < latest)
            Leaps.Add(new Leap(Window, latest + _far, latest));
        Window = start;
        foreach (var each in Held.Append(row))
        {
            try
            {
                Take(each, Clock.Slot(each.Tick), whole);
            }
            catch (SkippedException)
            {
                // It repeats another row that was held, and has been answered as skipped already.
            }
        }
        Held = [];
    }

    private void Take(Row row, long slot, Action<Window> whole)
    {
        var (previous, spacing) = (Window.Tick, Window.Spacing);
        // Rows may be absent, so the spacing shrinks at once but grows only by degrees.
        if (row.Tick > previous)
            spacing = Math.Min(row.Tick - previous.Value, spacing + spacing / 8 + 1 ?? Clock.Calendar.Length);
        var next = Window with { Spacing = spacing };
        if (slot == next.Latest)
        {
            row = layout.Log ? row : News(row, slot);
        }
        else
        {
            if (next.Unfinished)
                whole(next = Finished(next));
            // The periods between a log's lines are readings of zero, which the alarms must see.
            for (var gap = 0; layout.Log && next.Slot + 1 < slot && gap < _far; gap++)
                whole(next = Finished(next.Before(next.Slot!.Value + 1, layout)));
            next = next.Before(slot, layout) with { Began = previous is null ? row.Tick : null };
        }
        var period = Cell.Merged(next.Period, row, layout);
        next = next with { Period = period, Tick = Math.Max(row.Tick, previous ?? row.Tick) };
        var moreToCome = layout.Aggregates && Clock.Calendar.Dated
            && (spacing is null || Shares(next, row.Tick + spacing.Value));
        if (!(next.Unfinished && (moreToCome || layout.Log)))
            whole(next = Finished(next));
        Window = next;
    }

    /// <summary>The values of a further row of the latest period that add to it.</summary>
    private Row News(Row row, long slot)
    {
        var (fresh, old, differs, aggregates) = (layout.Blank(), new List<string>(), false, layout.Aggregates);
        foreach (var (place, value) in row.Values.Index().Where(each => !double.IsNaN(each.Item)))
        {
            var (column, cell) = (layout.Columns[place], Window.Period[place]);
            var (measured, same) = (column.Role == Role.Measured, value == cell.Value);
            if (aggregates ? row.Tick <= cell.Tick : cell.Count > 0 && (measured || same))
            {
                old.Add(column.Name);
                differs |= measured && !same;
            }
            else
            {
                fresh[place] = value;
            }
        }
        var adds = !fresh.All(double.IsNaN);
        if (aggregates ? adds || old.Count == 0 : adds && !differs)
            return row with { Values = fresh };
        throw new SkippedException(
            $"{Name(slot)} is repeated: its period has {(old.Count == 0 ? "a row" : old.Listed())} already."
            + (aggregates || row.Tick == Window.Tick ? ""
                : " If readings are finer than the model's rows, give an aggregate."));
    }

    /// <summary>
    /// Closes the latest period. A sum that lacks rows, or began before the stream, is too low and so a gap.
    /// </summary>
    private Window Finished(Window open)
    {
        var late = open.Began is { } began && Shares(open, began - (open.Spacing ?? 1));
        var row = open.Period.Zip(layout.Columns, (cell, column) =>
            !layout.Log && column.How == Aggregate.Sum && (late || cell.IsShort) ? double.NaN : cell.Value);
        return open.Finished(row, layout);
    }

    /// <summary>
    /// Whether the readings are finer than the periods, and one at this tick would fall in the latest period too.
    /// </summary>
    private bool Shares(Window open, long tick) =>
        (open.Spacing ?? 0) < Finer * Clock.Calendar.Length && Clock.IsOpen(tick) && Clock.Slot(tick) == open.Latest;

    private void Plan(Row row, long slot)
    {
        const int most = Forecaster.LongestHorizon;
        var old = Window.Ahead.GetValueOrDefault(slot);
        if (slot > Window.Latest + most || (old is null && Window.Ahead.Count > most))
            throw new SkippedException($"{Name(slot)} is too far ahead: a stream plans for {most} rows at most.");
        Window = Window with { Ahead = new(Window.Ahead) { [slot] = Cell.Merged(old, row, layout, revises: true) } };
    }

    private long Locate(Row row)
    {
        var slot = Clock.Slot(row.Tick);
        return Clock.IsOpen(row.Tick)
            ? slot
            : throw new SkippedException($"The reading after {Name(slot)} is outside the model's days and hours.");
    }
}
