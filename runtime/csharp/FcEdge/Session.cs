using Microsoft.ML.OnnxRuntime;

namespace FcEdge;

/// <summary>An input of a graph: an array of double, long or bool, in row-major order.</summary>
internal readonly record struct Tensor(Array Values, params long[] Shape)
{
    public static Tensor Vector(Array values) => new(values, values.Length);
}

/// <summary>
/// An ONNX Runtime session on one thread. Disposing waits for the runs under way, whose memory it frees.
/// </summary>
internal sealed class Session : IDisposable
{
    // Never disposed, so that a late call still reaches the check below.
    private readonly ReaderWriterLockSlim _lock = new();
    private readonly InferenceSession _session;
    private readonly RunOptions _options;
    private readonly HashSet<string> _flags;
    private bool _disposed;

    public Session(byte[] graph)
    {
        OrtEnv.Instance().DisableTelemetryEvents();
        using var options = new SessionOptions
        {
            IntraOpNumThreads = 1,
            InterOpNumThreads = 1,
            LogSeverityLevel = OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL,
        };
        options.AddSessionConfigEntry("session.load_model_format", "ONNX");
        _session = new InferenceSession(graph, options);
        _options = new RunOptions();
        _flags = [.. from each in _session.OutputMetadata where each.Value.ElementType == typeof(bool) select each.Key];
        Version = _session.ModelMetadata.Version;
    }

    /// <summary>The graph's <c>model_version</c>.</summary>
    public long Version { get; }

    /// <summary>The length of an input's second axis.</summary>
    public int Width(string input) => _session.InputMetadata[input].Dimensions[1];

    /// <summary>The named outputs in row-major order, with 1 for true.</summary>
    public Dictionary<string, double[]> Run(Dictionary<string, Tensor> inputs, string[] wanted)
    {
        var feed = new Dictionary<string, OrtValue>();
        _lock.EnterReadLock();
        try
        {
            ObjectDisposedException.ThrowIf(_disposed, typeof(Forecaster));
            foreach (var (name, (values, shape)) in inputs)
            {
                feed[name] = values switch
                {
                    double[] numbers => OrtValue.CreateTensorValueFromMemory(numbers, shape),
                    long[] whole => OrtValue.CreateTensorValueFromMemory(whole, shape),
                    _ => OrtValue.CreateTensorValueFromMemory((bool[])values, shape),
                };
            }
            using var results = _session.Run(_options, feed, wanted);
            return wanted.Zip(results).ToDictionary(each => each.First, each => Numbers(each.First, each.Second));
        }
        finally
        {
            foreach (var value in feed.Values)
                value.Dispose();
            _lock.ExitReadLock();
        }
    }

    public void Dispose()
    {
        _lock.EnterWriteLock();
        try
        {
            _disposed = true;
            _session.Dispose();
            _options.Dispose();
        }
        finally
        {
            _lock.ExitWriteLock();
        }
    }

    private double[] Numbers(string name, OrtValue tensor) => _flags.Contains(name)
        ? Array.ConvertAll(tensor.GetTensorDataAsSpan<bool>().ToArray(), flag => flag ? 1.0 : 0.0)
        : tensor.GetTensorDataAsSpan<double>().ToArray();
}
