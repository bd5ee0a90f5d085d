package fcedge;

/**
 * The forecast from one history, in the history's own units.
 *
 * @param median {@code [step][series]}
 * @param quantiles {@code [step][series][level]}, at {@link Card#levels()}
 * @param baseline the VAR forecast, {@code [step][series]}
 * @param fallback for each series, whether the main model could not serve it
 */
public record Forecast(double[][] median, double[][][] quantiles, double[][] baseline, boolean[] fallback) {}
