import fcedge.Forecaster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** The Java part of paths.py. It prints a JSON line for each path: name, seconds, peak megabytes. */
public class Paths {
    private static final int BATCH = 4;

    public static void main(String[] args) throws Exception {
        try (Forecaster model = timed("Java: load", () -> Forecaster.load(Path.of(args[0], "model.onnx")), 0)) {
            DoubleBuffer numbers = ByteBuffer.wrap(Files.readAllBytes(Path.of(args[0], "history.bin"))).asDoubleBuffer();
            int columns = model.card().columns().size();
            double[][] history = new double[numbers.remaining() / columns][columns];
            Arrays.stream(history).forEach(numbers::get);
            double[][][] batch = new double[BATCH][][];
            Arrays.fill(batch, history);
            timed("Java: array", () -> model.predict(history), 1.5);
            timed("Java: " + BATCH + " arrays", () -> model.predictBatch(batch, model.card().horizon()), 1);
        }
    }

    private static <T> T timed(String name, Callable<T> call, double seconds) throws Exception {
        List<Long> times = new ArrayList<>();
        long end = System.nanoTime() + (long) (seconds * 1e9);
        T result;
        do {
            long began = System.nanoTime();
            result = call.call();
            times.add(System.nanoTime() - began);
        } while (System.nanoTime() < end);
        times.sort(null);
        System.out.println("[\"" + name + "\", " + times.get(times.size() / 2) / 1e9 + ", " + peakMegabytes() + "]");
        return result;
    }

    private static double peakMegabytes() throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(each -> each.startsWith("VmHWM"))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
    }
}
