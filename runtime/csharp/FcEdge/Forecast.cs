namespace FcEdge;

/// <summary>The forecast from one history, in the history's own units.</summary>
/// <param name="Median"><c>[step][series]</c></param>
/// <param name="Quantiles"><c>[step][series][level]</c>, at <see cref="Card.Levels"/></param>
/// <param name="Baseline">The VAR forecast, <c>[step][series]</c></param>
/// <param name="Fallback">For each series, whether the main model could not serve it</param>
public sealed record Forecast(double[][] Median, double[][][] Quantiles, double[][] Baseline, bool[] Fallback);
