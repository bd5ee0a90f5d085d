using System.Globalization;
using System.Text.RegularExpressions;
using static FcEdge.Calendar;

namespace FcEdge;

/// <summary>A calendar's map between times, ticks and slots. One instance serves one thread at a time.</summary>
/// <remarks>
/// A tick is microseconds since 1970, in UTC if the calendar is absolute and else on the wall clock. Slots number the
/// periods.
/// </remarks>
internal sealed partial class Clock(Calendar calendar)
{
    private const long Monday = 4 * Day;
    private const int MostChanges = 4;
    private static readonly DateTime Epoch = new(1970, 1, 1);

    private readonly TimeZoneInfo? _zone = calendar.Timezone is null ? null : Zone(calendar.Timezone);
    private readonly int[] _openSteps = [.. calendar.Open.SelectMany(run => Enumerable.Range(run[0], run[1] - run[0]))];
    private (long First, long[] Seconds) _last = (0, []);

    public Calendar Calendar => calendar;

    /// <summary>The ticks that a time may mean, in order. There are two in the hour that the clocks repeat.</summary>
    public long[] Ticks(ReadingTime time)
    {
        if (!calendar.Dated)
            throw new ArgumentException("This model's rows have no dates, so give them without a time.");
        var wall = Micros(time.Local);
        if (_zone is null || time.Offset is not { } offset)
            return calendar.Absolute ? Instants(wall) : [wall];
        var instant = wall - offset.Ticks / TimeSpan.TicksPerMicrosecond;
        return [calendar.Absolute ? instant : instant + OffsetAt(instant)];
    }

    /// <summary>The period of a tick. One outside opening hours has the last period before it.</summary>
    public long Slot(long tick)
    {
        if (calendar.Monthly)
            return MonthlySlot(Wall(tick + (calendar.Early ?? 0)));
        var steps = Steps(tick);
        if (_openSteps.Length == 0)
            return steps;
        var found = OpenPlace(steps);
        return Floor(steps, Week / calendar.Step) * _openSteps.Length + (found >= 0 ? found : ~found - 1);
    }

    public bool IsOpen(long tick) => _openSteps.Length == 0 || OpenPlace(Steps(tick)) >= 0;

    public long TickAt(long slot)
    {
        if (calendar.Monthly)
        {
            var days = calendar.Days;
            var month = Epoch.AddMonths((int)(calendar.Origin + Floor(slot, days.Length) * calendar.Step));
            var day = month.AddDays(Math.Min(days[Mod(slot, days.Length)], LastDay(month)) - 1);
            return Micros(calendar.Business ? WeekdayNear(day) : day) + calendar.TimeOfDay;
        }
        var open = _openSteps.Length;
        var steps = open == 0 ? slot : Floor(slot, open) * (Week / calendar.Step) + _openSteps[Mod(slot, open)];
        return calendar.Origin + steps * calendar.Step;
    }

    /// <summary>Null if the calendar has no dates.</summary>
    public ReadingTime? TimeAt(long slot)
    {
        if (!calendar.Dated)
            return null;
        if (_zone is null)
            return new ReadingTime(Wall(TickAt(slot)));
        var instant = calendar.Absolute ? TickAt(slot) : Instants(TickAt(slot))[0];
        var offset = OffsetAt(instant);
        return new ReadingTime(Wall(instant + offset), TimeSpan.FromMicroseconds(offset));
    }

    /// <summary>
    /// The graph's <c>time</c> input. A stream asks for nearly the same slots each time, so they are kept.
    /// </summary>
    public long[] WallSeconds(long first, int count)
    {
        var seconds = new long[count];
        var shift = first - _last.First;
        var kept = shift < 0 ? 0 : (int)Math.Clamp(_last.Seconds.Length - shift, 0, count);
        Array.Copy(_last.Seconds, kept == 0 ? 0 : shift, seconds, 0, kept);
        for (var row = kept; row < count; row++)
            seconds[row] = WallSecond(first + row);
        _last = (first, seconds);
        return seconds;
    }

    /// <summary>The same spacing, moved so that a row falls on this tick: Mondays for Sundays, say.</summary>
    public Clock Aligned(long tick)
    {
        var (miss, step) = (Math.Abs(tick - TickAt(Slot(tick))), calendar.Step);
        if (calendar.Monthly)
        {
            if (calendar.Days.Length > 1 || calendar.Early > 0 || miss < (calendar.Business ? 4 : 1) * Day)
                return this;
            var date = Wall(tick);
            var (month, day) = (Mod(Months(date), step), date.Day == LastDay(date) ? 31 : date.Day);
            return new Clock(
                calendar with { Origin = month, Days = [day], Business = false, TimeOfDay = Mod(tick, Day) });
        }
        // Jitter moves nothing, and nor does a time within a period that is known by its start or its end.
        var closes = _openSteps.Length > 0;
        if (calendar.Early is not null || miss <= Math.Min(step / 10, Hour) || (closes && step != Day))
            return this;
        return new Clock(calendar with { Origin = (closes ? Monday : 0) + Mod(tick, step) });
    }

    /// <summary>
    /// Rows an hour apart or less are then even in UTC, so that none is lost or repeated when the clocks change.
    /// </summary>
    public Clock InZone(string name)
    {
        if (calendar.Absolute || !calendar.Dated || calendar.Length > Hour || _openSteps.Length > 0)
            return new Clock(calendar with { Timezone = name });
        var offset = Zone(name).BaseUtcOffset.Ticks / TimeSpan.TicksPerMicrosecond;
        return new Clock(
            calendar with { Timezone = name, Absolute = true, Origin = Mod(calendar.Origin - offset, calendar.Step) });
    }

    /// <summary>
    /// Follows a time's offset, if the trained clock has no zone, or has an offset that daylight saving has changed.
    /// </summary>
    public Clock InZoneOf(ReadingTime time, Clock trained)
    {
        if (time.Offset is not { } offset)
            return this;
        if (!calendar.Absolute)
        {
            var zoned = _zone is null ? InZone($"{(offset < TimeSpan.Zero ? '-' : '+')}{offset:hhmm}") : this;
            return zoned.Calendar.Absolute ? zoned : this;
        }
        var change = new OffsetChange(TickAt(Slot(Ticks(time)[0])), offset.Ticks / TimeSpan.TicksPerMicrosecond);
        var follows = trained._zone is not { } own || (offset != TimeSpan.Zero
            && own.GetAdjustmentRules().Length == 0 && (offset - own.BaseUtcOffset).Duration().TotalHours <= 1);
        if (!follows || change.Offset == OffsetAt(change.Tick))
            return this;
        var changes = calendar.Changes.Append(change).TakeLast(MostChanges).OrderBy(each => each.Tick);
        return new Clock(calendar with { Changes = [.. changes] });
    }

    public double RowsIn(TimeSpan time) => calendar.Dated
        ? time.TotalMicroseconds / Week * (_openSteps.Length > 0 ? _openSteps.Length : (double)Week / calendar.Length)
        : throw new ArgumentException("This model's rows have no dates, so give a number of rows and not a time.");

    private long WallSecond(long slot)
    {
        var tick = TickAt(slot);
        return Floor(tick + (calendar.Absolute ? OffsetAt(tick) : 0), Second);
    }

    /// <summary>
    /// The instants of a wall-clock time. One that the clocks skipped keeps the offset of the day before.
    /// </summary>
    private long[] Instants(long wall)
    {
        long[] candidates = [wall - OffsetAt(wall - Day), wall - OffsetAt(wall + Day)];
        return Array.FindAll(candidates, instant => instant + OffsetAt(instant) == wall) is [_, ..] real
            ? real
            : [candidates[0]];
    }

    private long OffsetAt(long instant) => calendar.Changes.LastOrDefault(change => change.Tick <= instant)?.Offset
        ?? _zone!.GetUtcOffset(new DateTimeOffset(Wall(instant), TimeSpan.Zero)).Ticks / TimeSpan.TicksPerMicrosecond;

    private long Steps(long tick) =>
        Floor(tick - calendar.Origin + (calendar.Early ?? calendar.Step / 2), calendar.Step);

    private int OpenPlace(long steps) => Array.BinarySearch(_openSteps, (int)Mod(steps, Week / calendar.Step));

    private long MonthlySlot(DateTime date)
    {
        var days = calendar.Days;
        var period = Floor(Months(date) - calendar.Origin + (days[0] >= 28 ? calendar.Step - 1 : 0), calendar.Step);
        if (days.Length == 1)
            return period;
        // Periods that run to the month's end are known by their last day, and others by their first.
        var place = days[^1] == 31 ? days.Count(last => last < date.Day) : days.Count(first => first <= date.Day) - 1;
        return period * days.Length + place;
    }

    /// <summary>The day itself or the next weekday, unless that is in the next month.</summary>
    private static DateTime WeekdayNear(DateTime day)
    {
        var next = day.AddDays(day.DayOfWeek switch { DayOfWeek.Saturday => 2, DayOfWeek.Sunday => 1, _ => 0 });
        return next.Month == day.Month ? next : next.AddDays(-3);
    }

    private static int LastDay(DateTime date) => DateTime.DaysInMonth(date.Year, date.Month);

    private static long Months(DateTime date) => (date.Year - Epoch.Year) * 12 + date.Month - 1;

    private static long Micros(DateTime time) => (time - Epoch).Ticks / TimeSpan.TicksPerMicrosecond;

    private static DateTime Wall(long tick) => Epoch.AddTicks(tick * TimeSpan.TicksPerMicrosecond);

    private static long Mod(long number, long by) => (number % by + by) % by;

    private static long Floor(long number, long by) => (number - Mod(number, by)) / by;

    /// <summary>The card has an IANA name, or an offset as the user wrote it: UTC+01:00, +0100 or +1.</summary>
    private static TimeZoneInfo Zone(string name)
    {
        if (name.ToUpperInvariant() is "UTC" or "Z")
            return TimeZoneInfo.Utc;
        if (Offset().Match(name) is not { Success: true, Groups: var parts })
            return TimeZoneInfo.FindSystemTimeZoneById(name);
        var offset = TimeSpan.Parse($"{parts[1]}{parts[2]}:0{parts[3]}", CultureInfo.InvariantCulture);
        return TimeZoneInfo.CreateCustomTimeZone(name, offset, name, name);
    }

    [GeneratedRegex(@"^(?:UTC)?(?:\+|(-))([01]?\d)(?::?([0-5]\d))?$")]
    private static partial Regex Offset();
}
