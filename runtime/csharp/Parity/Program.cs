// Compares with the answers that tests/deploy/parity.py wrote: Parity FOLDER.
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Nodes;
using FcEdge;

const string Telemetry = "ORT_DISABLE_TELEMETRY";
var names = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
var cases = JsonSerializer.Deserialize<Cases>(File.ReadAllText(Path.Combine(args[0], "cases.json")), names)!;
var (passed, failed) = (0, 0);

// Setting it is the library's job, and it does so before it opens a file.
if (!OperatingSystem.IsWindows())
{
    Environment.SetEnvironmentVariable(Telemetry, null);
    _ = unsetenv(Telemetry);
    Refuses<IOException>("absent.onnx", () => Load("absent.onnx"));
    Test("loading turns telemetry off for native code", () => Marshal.PtrToStringUTF8(getenv(Telemetry)) == "1");
    if (failed > 0)
        return 1;
}

using var plain = Load("plain.onnx");
using var covariates = Load("covariates.onnx");

foreach (var expected in cases.Forecasts)
    Test(expected.Name, () => EqualsPython(expected));
Test("many threads", () => Enumerable.Range(0, 10).AsParallel().All(_ => cases.Forecasts.All(EqualsPython)));
Test("the default horizon", () => plain.Predict(Zeros(4, 3)).Median.Length == plain.Card.Horizon);
Test("the card", () =>
{
    var expected = cases.Cards["plain.onnx"];
    return JsonNode.DeepEquals(expected, JsonNode.Parse(plain.CardJson))
        && JsonSerializer.SerializeToNode(plain.Card, names)!.AsObject()
            .All(field => JsonNode.DeepEquals(expected[field.Key], field.Value));
});

foreach (var bad in cases.Refused)
    Refuses<InvalidDataException>(bad.Message, () => Load(bad.Model));
Refuses<ArgumentException>("at least one row", () => plain.Predict([]));
Refuses<ArgumentException>("at least one row", () => plain.PredictBatch([]));
Refuses<ArgumentException>("Row 1 of the history has 2", () => plain.Predict([[1, 2, 3], [1, 2]]));
Refuses<ArgumentException>("from 1 to", () => plain.Predict(Zeros(4, 3), 0));
Refuses<ArgumentException>("from 1 to", () => plain.Predict(Zeros(4, 3), Forecaster.LongestHorizon + 1));
Refuses<ArgumentException>("needs 4 rows", () => plain.PredictBatch([Zeros(4, 3), Zeros(5, 3)]));
Refuses<ArgumentException>("no use for a future", () => plain.Predict(Zeros(4, 3), Zeros(2, 1)));
Refuses<ArgumentException>("promotion", () => covariates.Predict(Zeros(4, 5)));
Refuses<ArgumentException>("of the future has 1", () => covariates.Predict(Zeros(4, 5), Zeros(2, 1)));
Refuses<ArgumentException>("needs one future", () => covariates.PredictBatch([Zeros(4, 5)], futures: []));
plain.Dispose();
Refuses<ObjectDisposedException>("Forecaster", () => plain.Predict(Zeros(4, 3)));

Console.WriteLine($"{passed} passed, {failed} failed");
return failed == 0 ? 0 : 1;

Forecaster Load(string name) => Forecaster.Load(Path.Combine(args[0], name));

bool EqualsPython(Case expected)
{
    var (histories, futures) = (expected.Histories(), expected.Future);
    var batch = futures is null
        ? plain.PredictBatch(histories, expected.Horizon)
        : covariates.PredictBatch(histories, futures);
    var singles = histories.Select((history, item) =>
        futures is null ? plain.Predict(history, expected.Horizon) : covariates.Predict(history, futures[item]));
    return expected.Matches(batch) && expected.Matches([.. singles]);
}

void Refuses<T>(string words, Action action) where T : Exception => Test($"refuses with '{words}'", () =>
{
    try
    {
        action();
        return false;
    }
    catch (T error)
    {
        return error.Message.Contains(words);
    }
});

void Test(string name, Func<bool> test)
{
    if (test())
    {
        passed++;
        return;
    }
    failed++;
    Console.WriteLine($"FAILED {name}");
}

static double[][] Zeros(int rows, int columns) => [.. new double[rows * columns].Chunk(columns)];

[DllImport("libc")]
static extern IntPtr getenv(string name);

[DllImport("libc")]
static extern int unsetenv(string name);
