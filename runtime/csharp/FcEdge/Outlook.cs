using Outputs = System.Collections.Generic.Dictionary<string, double[]>;

namespace FcEdge;

/// <summary>
/// The forecasts from a timeline's windows. A stream needs each twice, to answer a row and to judge the next.
/// </summary>
/// <remarks>Each run has <c>steps</c> steps, of which an answer shows <c>horizon</c>.</remarks>
internal sealed class Outlook(Graph graph, Timeline timeline, int horizon, int steps)
{
    // No row ever changes, and each is made for one history. So the last one's identity stands for them all.
    private readonly (long Slot, double[]? LastRow, double[] Future, Outputs Outputs)[] _recent =
        new (long, double[]?, double[], Outputs)[2];

    /// <summary>The forecast from the last row on.</summary>
    public Forecast After(Window window)
    {
        var slot = window.Slot!.Value;
        var outputs = Run(window, 1);
        var times = Enumerable.Range(1, horizon).Select(step => timeline.Clock.TimeAt(slot + step));
        var forecast = graph.Forecast(outputs, timeline.Layout.Names, 0, horizon);
        return forecast with { Times = [.. times.OfType<ReadingTime>()] };
    }

    /// <summary>The graph's outputs for the last row, from the rows before it and its own known covariates.</summary>
    public Outputs Before(Window window) => Run(window, 0);

    /// <summary>The known covariates that lack a value somewhere in the horizon.</summary>
    public string[] FutureMissing(Window window)
    {
        var future = window.Slot is null ? null : Future(window, 1).Take(horizon);
        return [.. timeline.Layout.Names.Known.Where((_, at) => future?.Any(row => double.IsNaN(row[at])) ?? true)];
    }

    private double[][] Future(Window window, int lead) =>
    [
        .. Enumerable.Range(lead, timeline.Layout.Known.Length == 0 ? 0 : steps)
            .Select(step => step == 0 ? window.Rows[^1] : window.Planned(window.Slot!.Value + step, timeline.Layout))
            .Select(row => Layout.Pick(row, timeline.Layout.Known)),
    ];

    /// <summary>The forecast whose first step is <paramref name="lead"/> periods after the last row.</summary>
    private Outputs Run(Window window, int lead)
    {
        var (slot, future) = (window.Slot!.Value + lead - 1, Future(window, lead));
        ref var kept = ref _recent[slot & 1];
        double[] plan = [.. future.SelectMany(row => row)];
        if (kept.Slot != slot || kept.LastRow != window.Rows[^(2 - lead)] || !kept.Future.SequenceEqual(plan))
        {
            var (clock, history) = (timeline.Clock, window.Rows[lead..^(1 - lead)]);
            var time =
                clock.Calendar.Dated ? clock.WallSeconds(slot + 1 - history.Length, history.Length + steps) : null;
            kept = (slot, history[^1], plan, graph.Run(timeline.Layout.Names, [history], steps, [future], time));
        }
        return kept.Outputs;
    }
}
