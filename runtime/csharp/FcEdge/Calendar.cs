namespace FcEdge;

/// <summary>From this tick on, local time is so many microseconds ahead of UTC.</summary>
internal sealed record OffsetChange(long Tick, long Offset);

/// <summary>The card's <c>calendar</c>: where rows fall in time. Lengths of time are in microseconds.</summary>
/// <remarks>runtime/fc_runtime/tables/base/calendar.py describes each field.</remarks>
internal sealed record Calendar(
    string Unit,
    long Step,
    long Origin,
    long? Early,
    int[][] Open,
    int[] Days,
    bool Business,
    long TimeOfDay,
    string? Timezone,
    bool Absolute)
{
    public const long Second = 1_000_000, Hour = 3600 * Second, Day = 24 * Hour, Week = 7 * Day;
    private const long Month = 2_629_746 * Second;

    /// <summary>Not in the card: where readings came with another offset than the zone's, in order.</summary>
    public OffsetChange[] Changes { get; init; } = [];

    internal bool Dated => Unit != "step";

    internal bool Closes => Open.Length > 0;

    internal bool Monthly => Unit == "month";

    /// <summary>The usual distance between neighbouring rows.</summary>
    internal long Length => Monthly ? Step * Month / Days.Length : Step;

    /// <summary>
    /// The same spacing, where a period takes the rows from its own time on, not those nearest to it.
    /// </summary>
    public Calendar ForFinerRows() => Monthly || Early is not null
        ? this
        : this with { Early = 0, Origin = Origin - (Step >= Day ? Origin % Day : 0) };
}
