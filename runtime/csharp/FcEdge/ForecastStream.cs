using System.Text;
using System.Text.Json;

namespace FcEdge;

/// <summary>
/// Answers readings as they arrive, with a forecast and any alarms. <see cref="Forecaster.Stream"/> makes one.
/// </summary>
/// <remarks>Many threads may push to it; it takes them one at a time. It holds nothing that needs disposing.</remarks>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1711", Justification = "It is fc-edge's word for it.")]
public sealed class ForecastStream
{
    private static readonly JsonSerializerOptions Strict =
        new(ModelFile.Json) { RespectNullableAnnotations = true, RespectRequiredConstructorParameters = true };

    private readonly Lock _lock = new();
    private readonly Timeline _timeline;
    private readonly Outlook _outlook;
    private readonly AlarmMonitor _monitor;
    private readonly string _owner; // The model and the version of the alarm graph, to which the alarms' state belongs.

    private sealed record State(
        string Owner, string[] Columns, Calendar Calendar, Window Window, List<Leap> Leaps, List<Row> Held,
        Watch Watch);

    internal ForecastStream(ModelFile model, Graph graph, Session alarms, Timeline timeline, ForecastOptions options)
    {
        var horizon = Arguments.Horizon(options.Horizon ?? model.Card.Horizon);
        _timeline = timeline;
        _outlook = new Outlook(graph, timeline, horizon, Math.Max(horizon, AlarmMonitor.Span));
        _monitor = new AlarmMonitor(alarms, timeline, model, options);
        _owner = $"{model.Card.Checksum} {alarms.Version}";
        _monitor.CatchUp(timeline.Window);
    }

    /// <summary>Takes values by the name of their column.</summary>
    public Answer Push<T>(ReadingTime? time, IReadOnlyDictionary<string, T> values) => Push(Reading.Of(time, values));

    /// <summary>
    /// A reading that is late, repeated or far ahead is answered as skipped. One with no values tells the stream that
    /// time has passed, so that it can find a sensor silent.
    /// </summary>
    /// <exception cref="ArgumentException">A name or the kind of a value does not fit the model.</exception>
    public Answer Push(Reading reading)
    {
        var (values, whole) = (_timeline.Layout.Blank(), new List<Window>());
        _timeline.Layout.Cells(reading).ForEach(cell => values[cell.Place] = cell.Value);
        lock (_lock)
        {
            var (closed, status, reason) = (_timeline.Clock.Calendar.Closes, ReadingStatus.Skipped, (string?)null);
            try
            {
                status = _timeline.Add(reading.Time, values, whole.Add);
            }
            catch (SkippedException skipped)
            {
                reason = skipped.Message;
            }
            // The periods have other numbers from now on, so none between the last judged and the next is absent.
            if (closed != _timeline.Clock.Calendar.Closes)
                _monitor.Watch = _monitor.Watch with { Slot = null };
            return Answer(status, reason, whole);
        }
    }

    /// <summary>All that the stream knows, as text for <see cref="Forecaster.Restore"/>.</summary>
    public string Save()
    {
        lock (_lock)
        {
            var (window, names) = (_timeline.Window, _timeline.Layout.Names.All);
            var leaps = _timeline.Leaps.FindAll(leap => leap.Stands(window.Latest));
            var state = new State(
                _owner, [.. names], _timeline.Clock.Calendar, window, leaps, _timeline.Held, _monitor.Watch);
            return JsonSerializer.Serialize(state, Strict);
        }
    }

    /// <summary>
    /// Replaces a file with <see cref="Save()"/>. A crash or a power cut leaves the old state or the new.
    /// </summary>
    public void Save(string path)
    {
        var draft = $"{path}.{Path.GetRandomFileName()}";
        lock (_lock)
        {
            try
            {
                using (var file = new FileStream(draft, FileMode.CreateNew))
                {
                    file.Write(Encoding.UTF8.GetBytes(Save()));
                    file.Flush(flushToDisk: true);
                }
                File.Move(draft, path, overwrite: true);
            }
            finally
            {
                File.Delete(draft);
            }
        }
    }

    internal ForecastStream Restored(string saved)
    {
        var state = Parse(saved);
        var (columns, own) = (_timeline.Layout.Names.All, _timeline.Clock.Calendar);
        int[] places = [.. columns.Select(name => Array.IndexOf(state.Columns, name))];
        if ((own.Unit, own.Length) != (state.Calendar.Unit, state.Calendar.Length) || places.Max() < 0)
            throw new ArgumentException(
                "This is the state of another stream: its columns or its spacing are not this model's.");
        var context = _timeline.Window.Rows.Length - 1;
        _timeline.Restore(state.Window.Rearranged(places, _timeline.Layout, context), state.Calendar);
        if (_owner == state.Owner && columns.SequenceEqual(state.Columns))
        {
            (_timeline.Leaps, _timeline.Held) = (state.Leaps, state.Held);
            _monitor.Restore(state.Watch);
        }
        else
        {
            _monitor.CatchUp(_timeline.Window);
        }
        return this;
    }

    private static State Parse(string saved)
    {
        try
        {
            return JsonSerializer.Deserialize<State>(saved, Strict) ?? throw new JsonException();
        }
        catch (JsonException error)
        {
            throw new ArgumentException("The state is damaged, or is not a stream's.", error);
        }
    }

    private Answer Answer(ReadingStatus status, string? reason, List<Window> whole)
    {
        var (alarms, window) = (new List<Alarm>(), _timeline.Window);
        whole.ForEach(each => _monitor.Judge(each, _outlook.Before(each), alarms));
        var (time, forecast) =
            window.Slot is { } slot ? (_timeline.Clock.TimeAt(slot), _outlook.After(window)) : (null, null);
        return new Answer(status, reason, time, forecast, alarms, _monitor.Stale(), _outlook.FutureMissing(window));
    }
}
