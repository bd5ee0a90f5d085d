using Microsoft.ML.OnnxRuntime;

namespace FcEdge;

/// <summary>Forecasts from one model file. One instance may serve many threads.</summary>
/// <remarks>
/// A history is <c>[row][column]</c>: evenly spaced rows, oldest first, with the columns of <see cref="Card.Columns"/>
/// and NaN for a missing reading. A future is <c>[step][column]</c>, with the columns of <see cref="Card.Known"/>.
/// A wrong shape throws <see cref="ArgumentException"/>.
/// </remarks>
public sealed class Forecaster : IDisposable
{
    public const int LongestHorizon = 10_000;

    private static readonly string[] Outputs = ["forecast", "quantiles", "baseline", "fallback"];

    private readonly InferenceSession _session;
    private bool _disposed;

    private Forecaster(ModelFile file)
    {
        OrtEnv.Instance().DisableTelemetryEvents();
        using var options = new SessionOptions
        {
            IntraOpNumThreads = 1,
            InterOpNumThreads = 1,
            LogSeverityLevel = OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL,
        };
        options.AddSessionConfigEntry("session.load_model_format", "ONNX");
        _session = new InferenceSession(file.Bytes, options);
        (Card, CardJson) = (file.Card, file.CardJson);
    }

    public Card Card { get; }

    /// <summary>The whole card, with the validation scores and the training settings.</summary>
    public string CardJson { get; }

    /// <summary>Loads a model that fc-train wrote.</summary>
    /// <exception cref="IOException">The file cannot be read.</exception>
    /// <exception cref="InvalidDataException">It is damaged, of another kind or of a newer format.</exception>
    public static Forecaster Load(string path)
    {
        Telemetry.Disable();
        try
        {
            return new Forecaster(ModelFile.Read(path));
        }
        catch (OnnxRuntimeException error)
        {
            throw new InvalidDataException($"ONNX Runtime cannot load {path}: {error.Message}", error);
        }
    }

    /// <summary>Forecasts <paramref name="horizon"/> steps. The default is the trained number.</summary>
    public Forecast Predict(double[][] history, int? horizon = null) => PredictBatch([history], horizon)[0];

    /// <summary>Forecasts one step for each row of <paramref name="future"/>, given known covariates.</summary>
    public Forecast Predict(double[][] history, double[][] future) => PredictBatch([history], [future])[0];

    /// <summary>Forecasts from several histories of one length.</summary>
    public Forecast[] PredictBatch(double[][][] histories, int? horizon = null)
    {
        if (Card.Known.Count > 0)
            throw new ArgumentException($"This model needs the coming values of {Names(Card.Known)}: give a future.");
        return Run(histories, horizon ?? Card.Horizon, null);
    }

    /// <summary>Forecasts from several histories of one length, each with its own future.</summary>
    public Forecast[] PredictBatch(double[][][] histories, double[][][] futures)
    {
        if (Card.Known.Count == 0)
            throw new ArgumentException("This model has no known covariates, so it has no use for a future.");
        if (futures.Length != histories.Length)
            throw new ArgumentException(
                $"Each of the {histories.Length} histories needs one future; there are {futures.Length}.");
        return Run(histories, Rows(futures, "future"), futures);
    }

    public void Dispose()
    {
        _disposed = true;
        _session.Dispose();
    }

    private Forecast[] Run(double[][][] histories, int horizon, double[][][]? futures)
    {
        ObjectDisposedException.ThrowIf(_disposed, this);
        if (horizon is < 1 or > LongestHorizon)
            throw new ArgumentException($"The horizon must be from 1 to {LongestHorizon}, not {horizon}.");
        using var history = LastRows(histories, Card.Context, "history", Card.Columns);
        using var steps = OrtValue.CreateTensorValueFromMemory(new long[] { horizon }, [1]);
        using var future = futures is null ? null : LastRows(futures, horizon, "future", Card.Known);
        var inputs = new Dictionary<string, OrtValue> { ["history"] = history, ["horizon"] = steps };
        if (future is not null)
            inputs["future"] = future;

        using var options = new RunOptions();
        using var results = _session.Run(options, inputs, Outputs);
        var series = Card.Series.Count;
        var median = Split(Values<double>(results[0]), series, horizon);
        var quantiles = Split(Values<double>(results[1]).Chunk(Card.Levels.Count), series, horizon);
        var baseline = Split(Values<double>(results[2]), series, horizon);
        var fallback = Values<bool>(results[3]).Chunk(series);
        return [.. fallback.Select((flags, at) => new Forecast(median[at], quantiles[at], baseline[at], flags))];
    }

    private static OrtValue LastRows(double[][][] batch, int limit, string name, IReadOnlyList<string> columns)
    {
        var rows = Rows(batch, name);
        var kept = Math.Min(rows, limit);
        var values = new double[checked(batch.Length * kept * columns.Count)];
        var place = 0;
        foreach (var table in batch)
        {
            for (var row = rows - kept; row < rows; row++, place += columns.Count)
            {
                if (table[row].Length != columns.Count)
                    throw new ArgumentException(
                        $"Row {row} of the {name} has {table[row].Length} values; its columns are {Names(columns)}.");
                table[row].CopyTo(values, place);
            }
        }
        return OrtValue.CreateTensorValueFromMemory(values, [batch.Length, kept, columns.Count]);
    }

    private static int Rows(double[][][] batch, string name)
    {
        if (batch.Length == 0 || batch[0].Length == 0)
            throw new ArgumentException($"The {name} needs at least one row.");
        var rows = batch[0].Length;
        if (batch.FirstOrDefault(table => table.Length != rows) is { } odd)
            throw new ArgumentException($"Every {name} in a batch needs {rows} rows, not {odd.Length}.");
        return rows;
    }

    private static T[] Values<T>(OrtValue tensor) where T : unmanaged => tensor.GetTensorDataAsSpan<T>().ToArray();

    private static T[][][] Split<T>(IEnumerable<T> values, int series, int horizon) =>
        [.. values.Chunk(series).Chunk(horizon)];

    private static string Names(IEnumerable<string> columns) => $"[{string.Join(", ", columns)}]";
}
