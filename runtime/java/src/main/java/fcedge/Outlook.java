package fcedge;

import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The forecasts from a timeline's windows. A stream needs each twice, to answer a row and to judge the next. */
final class Outlook {
    private final Graph graph;
    private final Timeline timeline;
    private final int horizon;
    private final int steps;
    private final Run[] recent = new Run[2];

    /** No row ever changes, and each is made for one history. So the last one's identity stands for them all. */
    private record Run(long slot, double[] lastRow, double[][] future, Map<String, double[]> outputs) {}

    /** Each run has {@code steps} steps, of which an answer shows {@code horizon}. */
    Outlook(Graph graph, Timeline timeline, int horizon, int steps) {
        this.graph = graph;
        this.timeline = timeline;
        this.horizon = horizon;
        this.steps = steps;
    }

    /** The forecast from the last row on. */
    Forecast after(Window window) {
        var outputs = run(window, 1);
        List<Temporal> times = timeline.clock.calendar.dated()
                ? LongStream.rangeClosed(window.slot + 1, window.slot + horizon)
                        .mapToObj(timeline.clock::timeAt)
                        .toList()
                : List.of();
        return graph.forecast(outputs, timeline.layout.names, 0, horizon, times);
    }

    /** The graph's outputs for the last row, from the rows before it and its own known covariates. */
    Map<String, double[]> before(Window window) {
        return run(window, 0);
    }

    /** The known covariates that lack a value somewhere in the horizon. */
    List<String> futureMissing(Window window) {
        List<String> known = timeline.layout.names.known();
        double[][] future = window.slot == null ? null : future(window, 1);
        return IntStream.range(0, known.size())
                .filter(place ->
                        future == null || Arrays.stream(future, 0, horizon).anyMatch(row -> Double.isNaN(row[place])))
                .mapToObj(known::get)
                .toList();
    }

    private double[][] future(Window window, int lead) {
        Layout layout = timeline.layout;
        double[][] future = new double[layout.known.length == 0 ? 0 : steps][];
        Arrays.setAll(
                future,
                step -> Layout.pick(
                        lead + step == 0 ? window.lastRow() : window.planned(window.slot + lead + step, layout),
                        layout.known));
        return future;
    }

    /** The forecast whose first step is {@code lead} periods after the window's last row. */
    private Map<String, double[]> run(Window window, int lead) {
        long slot = window.slot + lead - 1;
        double[] lastRow = window.rows[window.rows.length + lead - 2];
        double[][] future = future(window, lead);
        Run kept = recent[Math.floorMod(slot, recent.length)];
        if (kept != null && kept.slot == slot && kept.lastRow == lastRow && Arrays.deepEquals(kept.future, future)) {
            return kept.outputs;
        }
        double[][] history = Arrays.copyOfRange(window.rows, lead, window.rows.length + lead - 1);
        Clock clock = timeline.clock;
        long[] time =
                clock.calendar.dated() ? clock.wallSeconds(slot + 1 - history.length, history.length + steps) : null;
        var outputs =
                graph.run(timeline.layout.names, new double[][][] {history}, steps, new double[][][] {future}, time);
        recent[Math.floorMod(slot, recent.length)] = new Run(slot, lastRow, future, outputs);
        return outputs;
    }
}
