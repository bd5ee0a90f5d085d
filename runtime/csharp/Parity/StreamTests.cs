using System.Text.Json;
using System.Text.Json.Serialization;
using FcEdge;
using static Checks;

/// <summary>Streams, against what tests/deploy/conformance.py wrote.</summary>
internal static class StreamTests
{
    private static readonly Reading[] Months =
        [.. Enumerable.Range(0, 40).Select(at => One(new DateOnly(2020, 1, 1).AddMonths(at), "north", 100 + at % 12))];

    private sealed record Case(string Name, string Model, Settings Options, double[] Tolerance, Step[] Steps);

    private sealed record Step(bool Restart, string? Time, Dictionary<string, JsonElement> Values, Expected? Answer);

    private sealed record Expected(
        string? Time,
        ReadingStatus Status,
        Dictionary<string, double[]> Forecast,
        [property: JsonPropertyName("q0.1")] Dictionary<string, double[]> Low,
        Dictionary<string, double[]> Mean,
        Detail[] Details,
        Dictionary<string, string> Stale,
        string[] Fallback,
        string[]? FutureMissing);

    private sealed record Detail(
        string Time, string Series, AlarmKind Kind, double? Value, double? Expected, double Score, string Since);

    public static void Run()
    {
        foreach (var each in Read<Case[]>("streams.json"))
        {
            Test(each.Name, () => Replay(each, always: false));
            Test($"{each.Name}, restored at every row", () => Replay(each, always: true));
        }
        var (monthly, hourly) = (Model("monthly.onnx"), Model("hourly.onnx"));
        Test("a history, and another model's saved file, lead to the same forecast as their rows", () =>
        {
            var folder = Directory.CreateTempSubdirectory();
            var file = Path.Combine(folder.FullName, "state");
            File.WriteAllText(file, "an older state");
            Model("format_1.onnx").Stream(Months[..^1]).Save(file);
            foreach (var stream in new[] { monthly.Stream(Months[..^1]), monthly.Restore(File.ReadAllText(file)) })
                Same(monthly.Forecast(Months).MedianOf("north"), stream.Push(Months[^1]).Forecast!.MedianOf("north"));
            Equal(1, folder.GetFiles().Length);
            folder.Delete(recursive: true);
        });
        Test("a model of every day takes over from one of weekdays", () =>
        {
            int[] dates = [1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13];
            var days = Array.ConvertAll(dates, day => One(new DateOnly(2024, 1, day), "north", day));
            var stream = Model("daily.onnx").Restore(Model("weekdays.onnx").Stream(days[..^1]).Save());
            var expected = Model("daily.onnx").Forecast(days).MedianOf("north");
            Same(expected, stream.Push(days[^1]).Forecast!.MedianOf("north"));
        });
        Test("threads that push the same rows leave what one would", () =>
        {
            var (shared, alone, taken) = (monthly.Stream(), monthly.Stream(), 0);
            Array.ForEach(Months, each => alone.Push(each));
            Parallel.For(0, 4, _ => Interlocked.Add(ref taken, Months.Count(each => shared.Push(each).Reason is null)));
            Equal((Months.Length, alone.Save()), (taken, shared.Save()));
        });
        var state = monthly.Stream(Months).Save();
        Refuses<ArgumentException>("damaged", () => monthly.Restore(state[..(state.Length / 2)]));
        Refuses<ArgumentException>("damaged", () => monthly.Restore("{}"));
        Refuses<ArgumentException>("another stream", () => hourly.Restore(state));
        Refuses<ArgumentException>("not 3", () => hourly.Stream([], new() { AlarmEvery = TimeSpan.FromHours(3) }));
        Reading[] rooms = [One(Months[0].Time, "co2", 500, "lab"), One(Months[0].Time, "co2", 500, "hall")];
        Refuses<ArgumentException>("one label", () => Model("rooms.onnx").Stream(rooms));
    }

    private static void Replay(Case each, bool always)
    {
        var (model, options) = (Model(each.Model), each.Options.Options());
        var stream = model.Stream([], options);
        foreach (var step in each.Steps)
        {
            if (step.Restart || (always && step.Answer is not null))
                stream = model.Restore(stream.Save(), options);
            if (!step.Restart && stream.Push(ToReading(step.Time, step.Values)) is var got && step.Answer is not null)
                Compare(step.Answer, got, each.Tolerance, step.Time);
        }
    }

    private static void Compare(Expected expected, Answer got, double[] tolerance, string? at)
    {
        Equal((at, expected.Status, Time(expected.Time)), (at, got.Status, got.Time));
        Same(expected.Stale, got.Stale);
        Same(expected.FutureMissing ?? [], got.FutureMissing);
        var series = got.Forecast?.Series ?? [];
        Same(expected.Forecast.Keys, series);
        foreach (var (place, name) in series.Index())
        {
            Close(expected.Forecast[name], got.Forecast!.MedianOf(name), tolerance[place]);
            Close(expected.Low[name], got.Forecast.QuantileOf(name, 0.1), tolerance[place]);
            Close(expected.Mean[name], got.Forecast.MeanOf(name), tolerance[place]);
            Equal(expected.Fallback.Contains(name), got.Forecast.Fallback[place]);
        }
        Same(
            expected.Details.Select(each => (at, Time(each.Time), each.Series, each.Kind, Time(each.Since))),
            got.Alarms.Select(each => (at, each.Time, each.Series, each.Kind, each.Since)));
        foreach (var (detail, alarm) in expected.Details.Zip(got.Alarms))
        {
            var near = tolerance[series.PlaceOf(alarm.Series)];
            Close([detail.Value ?? double.NaN, detail.Expected ?? double.NaN], [alarm.Value, alarm.Expected], near);
            Close([detail.Score], [alarm.Score], 0.011);
        }
    }
}
