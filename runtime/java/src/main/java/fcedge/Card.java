package fcedge;

import java.util.List;

/**
 * What a model file says about itself. {@link Forecaster#cardJson()} has every field.
 *
 * @param format the version of the file format
 * @param columns the columns of a history, in order
 * @param series the columns that are forecast, in the order of the results
 * @param known the covariates whose coming values a forecast needs, in order; often empty
 * @param horizon the number of steps that the model was trained for
 * @param context how many of the latest rows the model reads
 * @param levels the levels of the quantiles, ascending
 * @param frequency the spacing of the rows, in words
 * @param seasons the lengths of the seasons, in rows
 * @param checksum the file's SHA-256, with zeros in the place of this field
 */
public record Card(
        int format,
        List<String> columns,
        List<String> series,
        List<String> known,
        int horizon,
        int context,
        List<Double> levels,
        String frequency,
        List<Integer> seasons,
        String checksum) {

    /** The newest file format that this library reads. */
    public static final int FORMAT = 1;

    public Card {
        columns = List.copyOf(columns);
        series = List.copyOf(series);
        known = List.copyOf(known);
        levels = List.copyOf(levels);
        seasons = List.copyOf(seasons);
    }
}
