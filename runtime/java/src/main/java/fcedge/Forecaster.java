package fcedge;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.nio.DoubleBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Forecasts from one model file. One instance may serve many threads.
 *
 * <p>A history is {@code [row][column]}: evenly spaced rows, oldest first, with the columns of {@link Card#columns()}
 * and NaN for a missing reading. A future is {@code [step][column]}, with the columns of {@link Card#known()}. A wrong
 * shape throws {@link IllegalArgumentException}.
 */
public final class Forecaster implements AutoCloseable {
    public static final int LONGEST_HORIZON = 10_000;
    private static final int BATCH_CELLS = 35_000;

    private final OrtEnvironment environment;
    private final OrtSession session;
    private final Card card;
    private final String cardJson;
    private volatile boolean closed;

    private Forecaster(ModelFile file) throws OrtException {
        Telemetry.disable();
        environment = OrtEnvironment.getEnvironment();
        environment.setTelemetry(false);
        try (var options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1);
            options.setInterOpNumThreads(1);
            options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
            options.addConfigEntry("session.load_model_format", "ONNX");
            session = environment.createSession(file.bytes(), options);
        }
        card = file.card();
        cardJson = file.cardJson();
    }

    /**
     * Loads a model that fc-train wrote.
     *
     * @throws IOException if the file is unreadable, damaged, of another kind or of a newer format
     */
    public static Forecaster load(Path path) throws IOException {
        try {
            return new Forecaster(ModelFile.read(path));
        } catch (OrtException error) {
            throw new IOException("ONNX Runtime cannot load " + path + ": " + error.getMessage(), error);
        }
    }

    public Card card() {
        return card;
    }

    /** The whole card, with the validation scores and the training settings. */
    public String cardJson() {
        return cardJson;
    }

    /** Forecasts the trained number of steps. */
    public Forecast predict(double[][] history) {
        return predict(history, card.horizon());
    }

    /** Forecasts {@code horizon} steps, which may be more than the trained number. */
    public Forecast predict(double[][] history, int horizon) {
        return predictBatch(new double[][][] {history}, horizon).get(0);
    }

    /** Forecasts one step for each row of {@code future}, for a model with known covariates. */
    public Forecast predict(double[][] history, double[][] future) {
        return predictBatch(new double[][][] {history}, new double[][][] {future}).get(0);
    }

    /** Forecasts from several histories of one length. */
    public List<Forecast> predictBatch(double[][][] histories, int horizon) {
        require(card.known().isEmpty(), "This model needs the coming values of %s: give a future.", card.known());
        return run(histories, horizon, null);
    }

    /** Forecasts from several histories of one length, each with its own future. */
    public List<Forecast> predictBatch(double[][][] histories, double[][][] futures) {
        require(!card.known().isEmpty(), "This model has no known covariates, so it has no use for a future.");
        require(
                futures.length == histories.length,
                "Each of the %d histories needs one future; there are %d.",
                histories.length,
                futures.length);
        return run(histories, rows(futures, "future"), futures);
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            session.close();
        } catch (OrtException error) {
            throw new IllegalStateException(error);
        }
    }

    private List<Forecast> run(double[][][] histories, int horizon, double[][][] futures) {
        if (closed) {
            throw new IllegalStateException("This forecaster is closed.");
        }
        require(
                horizon >= 1 && horizon <= LONGEST_HORIZON,
                "The horizon must be from 1 to %d, not %d.",
                LONGEST_HORIZON,
                horizon);
        rows(histories, "history");
        // The graph needs about fifty times its input's memory, so a large batch goes in pieces.
        int size = (int) Math.max(1, BATCH_CELLS / ((long) card.context() * card.columns().size()));
        List<Forecast> forecasts = new ArrayList<>();
        for (int start = 0; start < histories.length; start += size) {
            int end = Math.min(start + size, histories.length);
            double[][][] coming = futures == null ? null : Arrays.copyOfRange(futures, start, end);
            forecasts.addAll(runPiece(Arrays.copyOfRange(histories, start, end), horizon, coming));
        }
        return List.copyOf(forecasts);
    }

    private List<Forecast> runPiece(double[][][] histories, int horizon, double[][][] futures) {
        Map<String, OnnxTensor> inputs = new HashMap<>();
        try {
            inputs.put("history", lastRows(histories, card.context(), "history", card.columns()));
            inputs.put("horizon", OnnxTensor.createTensor(environment, new long[] {horizon}));
            if (futures != null) {
                inputs.put("future", lastRows(futures, horizon, "future", card.known()));
            }
            try (OrtSession.Result result = session.run(inputs)) {
                var median = (double[][][]) result.get("forecast").orElseThrow().getValue();
                var quantiles = (double[][][][]) result.get("quantiles").orElseThrow().getValue();
                var baseline = (double[][][]) result.get("baseline").orElseThrow().getValue();
                var fallback = (boolean[][]) result.get("fallback").orElseThrow().getValue();
                return IntStream.range(0, histories.length)
                        .mapToObj(item -> new Forecast(median[item], quantiles[item], baseline[item], fallback[item]))
                        .toList();
            }
        } catch (OrtException error) {
            throw new IllegalStateException("ONNX Runtime could not forecast: " + error.getMessage(), error);
        } finally {
            inputs.values().forEach(OnnxValue::close);
        }
    }

    private OnnxTensor lastRows(double[][][] batch, int limit, String name, List<String> columns) throws OrtException {
        int rows = rows(batch, name);
        int kept = Math.min(rows, limit);
        var values = DoubleBuffer.allocate(Math.toIntExact((long) batch.length * kept * columns.size()));
        for (double[][] table : batch) {
            for (int row = rows - kept; row < rows; row++) {
                if (table[row].length != columns.size()) {
                    throw new IllegalArgumentException("Row %d of the %s has %d values; its columns are %s."
                            .formatted(row, name, table[row].length, columns));
                }
                values.put(table[row]);
            }
        }
        return OnnxTensor.createTensor(environment, values.flip(), new long[] {batch.length, kept, columns.size()});
    }

    private static int rows(double[][][] batch, String name) {
        require(batch.length > 0 && batch[0].length > 0, "The %s needs at least one row.", name);
        int rows = batch[0].length;
        for (double[][] table : batch) {
            require(table.length == rows, "Every %s in a batch needs %d rows, not %d.", name, rows, table.length);
        }
        return rows;
    }

    private static void require(boolean condition, String message, Object... arguments) {
        if (!condition) {
            throw new IllegalArgumentException(message.formatted(arguments));
        }
    }
}
