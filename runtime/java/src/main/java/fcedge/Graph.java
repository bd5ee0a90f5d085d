package fcedge;

import ai.onnxruntime.OrtException;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A model's ONNX graph: arrays in, arrays out. docs/model-file.md describes them. */
final class Graph implements AutoCloseable {
    private static final long[] NOT_GIVEN = {};

    private final Session session;
    private final Card card;
    private final Set<String> wanted;

    /**
     * The columns of a history, and those of them that are forecast and that are known ahead.
     *
     * @param labels the graph's input of that name; empty for the card's own columns
     */
    record Columns(List<String> all, List<String> series, List<String> known, long[] labels) {
        static Columns of(Card card) {
            return new Columns(card.columns(), card.series(), card.known(), NOT_GIVEN);
        }
    }

    Graph(ModelFile file) throws OrtException {
        session = new Session(file.bytes());
        card = file.card();
        wanted = card.format() > 1
                ? Set.of("forecast", "quantiles", "baseline", "fallback", "mean")
                : Set.of("forecast", "quantiles", "baseline", "fallback");
    }

    /**
     * Runs a batch of histories of one length.
     *
     * @param time wall-clock seconds, for a batch of one history within the context; or null
     */
    Map<String, double[]> run(Columns columns, double[][][] histories, int horizon, double[][][] futures, long[] time) {
        Map<String, Tensor> inputs = new HashMap<>();
        inputs.put("history", lastRows(histories, card.context(), "history", columns.all()));
        inputs.put("horizon", Tensor.vector(new long[] {horizon}));
        if (!columns.known().isEmpty()) {
            inputs.put("future", lastRows(futures, horizon, "future", columns.known()));
        }
        if (card.format() > 1) {
            inputs.put("time", time == null ? Tensor.of(NOT_GIVEN, 0, 0) : Tensor.of(time, 1, time.length));
        }
        if (!card.labels().isEmpty()) {
            inputs.put("labels", Tensor.vector(columns.labels()));
        }
        return session.run(inputs, wanted);
    }

    /** The first {@code steps} steps of the forecast for one item of a batch. */
    Forecast forecast(Map<String, double[]> outputs, Columns columns, int item, int steps, List<Temporal> times) {
        int series = columns.series().size();
        int first = item * (outputs.get("forecast").length / outputs.get("fallback").length);
        double[][][] quantiles = new double[steps][][];
        Arrays.setAll(
                quantiles,
                step -> rows(
                        outputs.get("quantiles"),
                        (first + step) * series,
                        series,
                        card.levels().size()));
        boolean[] fallback = new boolean[series];
        for (int place = 0; place < series; place++) {
            fallback[place] = outputs.get("fallback")[item * series + place] != 0;
        }
        return new Forecast(
                rows(outputs.get("forecast"), first, steps, series),
                quantiles,
                rows(outputs.get("baseline"), first, steps, series),
                fallback,
                outputs.containsKey("mean") ? rows(outputs.get("mean"), first, steps, series) : null,
                columns.series(),
                card.levels(),
                times);
    }

    @Override
    public void close() {
        session.close();
    }

    private static double[][] rows(double[] flat, int first, int count, int width) {
        double[][] rows = new double[count][];
        Arrays.setAll(rows, row -> Arrays.copyOfRange(flat, (first + row) * width, (first + row + 1) * width));
        return rows;
    }

    private static Tensor lastRows(double[][][] batch, int limit, String name, List<String> columns) {
        int rows = batch[0].length;
        int kept = Math.min(rows, limit);
        int width = columns.size();
        double[] values = new double[Math.toIntExact((long) batch.length * kept * width)];
        int place = 0;
        for (double[][] table : batch) {
            for (int row = rows - kept; row < rows; row++, place += width) {
                if (table[row].length != width) {
                    throw new IllegalArgumentException("Row %d of the %s has %d values; its columns are %s."
                            .formatted(row, name, table[row].length, columns));
                }
                for (int column = 0; column < width; column++) { // Quicker than arraycopy for a few columns.
                    values[place + column] = table[row][column];
                }
            }
        }
        return Tensor.of(values, batch.length, kept, width);
    }
}
