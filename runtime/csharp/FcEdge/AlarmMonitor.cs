using Outputs = System.Collections.Generic.Dictionary<string, double[]>;

namespace FcEdge;

/// <summary>
/// The alarm graph's state after the period at <c>Slot</c>. The state before it and the places of its flags are kept
/// too, so that it can be judged again when more of it arrives.
/// </summary>
internal sealed record Watch(long? Slot, double[] State, double[] Before, HashSet<int> Reported, double[] Stale);

/// <summary>
/// Feeds the alarm graph, which holds the whole rule. docs/streams.md describes its inputs and outputs.
/// </summary>
internal sealed class AlarmMonitor
{
    /// <summary>The steps of a forecast that the graph reads.</summary>
    public const int Span = 6;

    private const int FewestRows = 10, MostRows = 1_000_000_000;
    private static readonly AlarmKind[] Kinds = Enum.GetValues<AlarmKind>();
    private static readonly string[] StaleReasons = ["", "worse than in validation", "worse than VAR"];
    private static readonly string[] Wanted = ["flags", "scores", "expected", "ages", "stale", "next_state"];

    private readonly Session _session;
    private readonly Timeline _timeline;
    private readonly Card _card;
    private readonly IReadOnlyList<string> _series;
    private readonly double[] _errors;
    private readonly double _every;

    public AlarmMonitor(Session session, Timeline timeline, ModelFile model, ForecastOptions options)
    {
        (_session, _timeline, _card, _series) = (session, timeline, model.Card, timeline.Layout.Names.Series);
        _errors = [.. _series.Select(model.FirstStepError)];
        _every = options.AlarmEvery is { } time ? timeline.Clock.RowsIn(time) : options.AlarmEveryRows;
        if (_every is < FewestRows or > MostRows)
            throw new ArgumentException($"AlarmEvery must come to {FewestRows} to {MostRows} rows, not {_every:0}.");
        var state = new double[_series.Count * session.Width("state")];
        Watch = new Watch(null, state, state, [], []);
    }

    public Watch Watch { get; set; }

    /// <summary>Shows the graph a window's rows. They are not judged, but tell how each series rests.</summary>
    public void CatchUp(Window window)
    {
        if (window.Slot is null)
            return;
        double[] history = [.. window.Rows.Skip(1).SelectMany(row => Layout.Pick(row, _timeline.Layout.Series))];
        var state = Run(Watch.State, _timeline.Layout.Blank(), null, history)["next_state"];
        Watch = Watch with { Slot = window.Slot, State = state, Before = state };
    }

    /// <summary>Takes a saved watch. The graph's state may have gained columns since, which start at zero.</summary>
    public void Restore(Watch saved)
    {
        var (old, width) = (saved.State.Length / _series.Count, Watch.State.Length / _series.Count);
        double[] Widened(double[] state) =>
            [.. state.Chunk(old).SelectMany(own => own.Concat(new double[width - old]))];
        Watch = saved with { State = Widened(saved.State), Before = Widened(saved.Before) };
    }

    /// <summary>Adds the alarms of a window's last row, and of the absent periods before it.</summary>
    public void Judge(Window window, Outputs forecast, List<Alarm> alarms)
    {
        var last = window.Slot!.Value;
        var first = (Watch.Slot ?? last) + 1;
        for (var slot = first; slot < Math.Min(last, first + _card.Context); slot++)
            Judge(slot, _timeline.Layout.Blank(), null, alarms);
        Judge(last, window.Rows[^1], forecast, alarms);
    }

    public Dictionary<string, string> Stale() => _series.Zip(Watch.Stale)
        .Where(each => each.Second > 0)
        .ToDictionary(each => each.First, each => StaleReasons[(int)each.Second]);

    private void Judge(long slot, double[] row, Outputs? forecast, List<Alarm> alarms)
    {
        var (before, reported) = Watch.Slot == slot ? (Watch.Before, Watch.Reported) : (Watch.State, []);
        var outputs = Run(before, row, forecast, []);
        foreach (var kind in Kinds)
        {
            foreach (var (place, name) in _series.Index())
            {
                var cell = place * Kinds.Length + (int)kind;
                if (outputs["flags"][cell] == 0 || !reported.Add(cell))
                    continue;
                var (value, score) = (row[_timeline.Layout.Series[place]], Math.Round(outputs["scores"][cell], 2));
                var (time, since) =
                    (_timeline.Clock.TimeAt(slot), _timeline.Clock.TimeAt(slot - (long)outputs["ages"][cell]));
                alarms.Add(new Alarm(time, name, kind, value, outputs["expected"][cell], score, since));
            }
        }
        Watch = new Watch(slot, outputs["next_state"], before, reported, outputs["stale"]);
    }

    private Outputs Run(double[] state, double[] row, Outputs? forecast, double[] history)
    {
        var (count, levels) = (_series.Count, _card.Levels.Count);
        var baseline = forecast?["baseline"] ?? new double[Span * count];
        var steps = baseline.Length / count;
        var inputs = new Dictionary<string, Tensor>
        {
            ["reading"] = Tensor.Vector(Layout.Pick(row, _timeline.Layout.Series)),
            ["quantiles"] = new(forecast?["quantiles"] ?? new double[Span * count * levels], steps, count, levels),
            ["baseline"] = new(baseline, steps, count),
            ["fallback"] = Tensor.Vector(_series.Select((_, at) => forecast?["fallback"][at] != 0).ToArray()),
            ["validation_error"] = Tensor.Vector(_errors),
            ["season"] = Tensor.Vector(new double[] { _card.Seasons is [var season, ..] ? season : 1 }),
            ["every"] = Tensor.Vector(new[] { _every }),
            ["state"] = new(state, count, state.Length / count),
            ["history"] = new(history, history.Length / count, count),
        };
        return _session.Run(inputs, Wanted);
    }
}
