using System.Text.Json.Nodes;
using FcEdge;

internal sealed record Cases(Dictionary<string, JsonObject> Cards, Case[] Forecasts, Refusal[] Refused);

internal sealed record Refusal(string Model, string Message);

internal sealed record Case(
    string Name,
    double?[][][] History,
    int Horizon,
    double[][][]? Future,
    double[] Tolerance,
    double[][][] Forecast,
    double[][][][] Quantiles,
    double[][][] Baseline,
    bool[][] Fallback)
{
    public double[][][] Histories() =>
        Array.ConvertAll(History, rows => Array.ConvertAll(rows, row => Array.ConvertAll(row, x => x ?? double.NaN)));

    public bool Matches(Forecast[] batch) => Each(Fallback, batch, (fallback, got, item) =>
        fallback.SequenceEqual(got.Fallback)
        && Each(Forecast[item], got.Median, (want, have, _) => Each(want, have, Close))
        && Each(Baseline[item], got.Baseline, (want, have, _) => Each(want, have, Close))
        && Each(Quantiles[item], got.Quantiles, (want, have, _) =>
            Each(want, have, (wanted, had, series) => Each(wanted, had, (a, b, _) => Close(a, b, series)))));

    private bool Close(double expected, double got, int series) => Math.Abs(expected - got) <= Tolerance[series];

    private static bool Each<TWant, TGot>(TWant[] expected, TGot[] got, Func<TWant, TGot, int, bool> same) =>
        expected.Length == got.Length && Enumerable.Range(0, got.Length).All(at => same(expected[at], got[at], at));
}
