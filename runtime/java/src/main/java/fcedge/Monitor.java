package fcedge;

import static fcedge.Arguments.require;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Feeds the alarm graph, which holds the whole rule. docs/streams.md describes its inputs and outputs. */
final class Monitor {
    /** The steps of a forecast that the graph reads. */
    static final int SPAN = 6;

    private static final Alarm.Kind[] KINDS = Alarm.Kind.values();
    private static final List<String> STALE_REASONS = List.of("", "worse than in validation", "worse than VAR");
    private static final Set<String> OUTPUTS = Set.of("flags", "scores", "expected", "ages", "stale", "next_state");
    private static final int FEWEST_ROWS = 10;
    private static final int MOST_ROWS = 1_000_000_000;

    Watch watch;
    private final Session session;
    private final Timeline timeline;
    private final Card card;
    private final List<String> series;
    private final double[] errors;
    private final double every;

    /**
     * The graph's state after the period at {@code slot}. The state before it and its flags are kept too, so that it
     * can be judged again when more of it arrives.
     */
    record Watch(Long slot, double[] state, double[] before, boolean[] reported, double[] stale) {}

    Monitor(Session session, Timeline timeline, ModelFile model, Options options) {
        this.session = session;
        this.timeline = timeline;
        card = model.card();
        series = timeline.layout.names.series();
        errors = series.stream().mapToDouble(model::firstStepError).toArray();
        every = options.alarmTime == null ? options.alarmRows : timeline.clock.rowsIn(options.alarmTime);
        require(
                every >= FEWEST_ROWS && every <= MOST_ROWS,
                "alarmEvery must come to %d to %d rows, not %.0f.",
                FEWEST_ROWS,
                MOST_ROWS,
                every);
        double[] state = new double[series.size() * session.width("state")];
        watch = new Watch(null, state, state, new boolean[series.size() * KINDS.length], new double[series.size()]);
    }

    /** Shows the graph a window's rows. They are not judged, but tell how each series rests. */
    void catchUp(Window window) {
        if (window.slot != null) {
            double[] history = Arrays.stream(window.rows, 1, window.rows.length)
                    .flatMapToDouble(row -> Arrays.stream(Layout.pick(row, timeline.layout.series)))
                    .toArray();
            double[] state =
                    run(watch.state, timeline.layout.blank(), null, history).get("next_state");
            watch = new Watch(window.slot, state, state, watch.reported, watch.stale);
        }
    }

    /** Takes a saved watch. The graph's state may have gained columns since, which start at zero. */
    void restore(Watch saved) {
        watch = new Watch(
                saved.slot, widened(saved.state), widened(saved.before), saved.reported.clone(), saved.stale.clone());
    }

    /** The periods have other numbers from now on, so none between the last judged and the next is absent. */
    void renumber() {
        watch = new Watch(null, watch.state, watch.before, watch.reported, watch.stale);
    }

    /** The alarms of a window's last row, and of the absent periods before it. */
    List<Alarm> judge(Window window, Map<String, double[]> forecast) {
        List<Alarm> alarms = new ArrayList<>();
        if (watch.slot != null) {
            long end = Math.min(window.slot, watch.slot + 1 + card.context());
            for (long slot = watch.slot + 1; slot < end; slot++) {
                judge(slot, timeline.layout.blank(), null, alarms);
            }
        }
        judge(window.slot, window.lastRow(), forecast, alarms);
        return alarms;
    }

    Map<String, String> stale() {
        Map<String, String> reasons = new LinkedHashMap<>();
        for (int place = 0; place < series.size(); place++) {
            if (watch.stale[place] > 0) {
                reasons.put(series.get(place), STALE_REASONS.get((int) watch.stale[place]));
            }
        }
        return Collections.unmodifiableMap(reasons);
    }

    private double[] widened(double[] state) {
        double[] wide = new double[watch.state.length];
        int old = state.length / series.size();
        for (int place = 0; place < series.size(); place++) {
            System.arraycopy(state, place * old, wide, place * wide.length / series.size(), old);
        }
        return wide;
    }

    private void judge(long slot, double[] row, Map<String, double[]> forecast, List<Alarm> alarms) {
        boolean again = watch.slot != null && watch.slot == slot;
        double[] before = again ? watch.before : watch.state;
        boolean[] reported = again ? watch.reported.clone() : new boolean[watch.reported.length];
        var outputs = run(before, row, forecast, new double[0]);
        double[] flags = outputs.get("flags");
        for (Alarm.Kind kind : KINDS) {
            for (int place = 0; place < series.size(); place++) {
                int cell = place * KINDS.length + kind.ordinal();
                if (flags[cell] != 0 && !reported[cell]) {
                    reported[cell] = true;
                    alarms.add(new Alarm(
                            timeline.clock.timeAt(slot),
                            series.get(place),
                            kind,
                            row[timeline.layout.series[place]],
                            outputs.get("expected")[cell],
                            Math.round(100 * outputs.get("scores")[cell]) / 100.0,
                            timeline.clock.timeAt(slot - (long) outputs.get("ages")[cell])));
                }
            }
        }
        watch = new Watch(slot, outputs.get("next_state"), before, reported, outputs.get("stale"));
    }

    private Map<String, double[]> run(double[] state, double[] row, Map<String, double[]> forecast, double[] history) {
        int count = series.size();
        int levels = card.levels().size();
        boolean[] fallback = new boolean[count];
        for (int place = 0; place < count; place++) {
            fallback[place] = forecast == null || forecast.get("fallback")[place] != 0;
        }
        double[] quantiles = forecast == null ? new double[SPAN * count * levels] : forecast.get("quantiles");
        double[] baseline = forecast == null ? new double[SPAN * count] : forecast.get("baseline");
        int steps = baseline.length / count;
        return session.run(
                Map.of(
                        "reading", Tensor.vector(Layout.pick(row, timeline.layout.series)),
                        "quantiles", Tensor.of(quantiles, steps, count, levels),
                        "baseline", Tensor.of(baseline, steps, count),
                        "fallback", Tensor.vector(fallback),
                        "validation_error", Tensor.vector(errors),
                        "season",
                                Tensor.vector(
                                        card.seasons().isEmpty()
                                                ? 1.0
                                                : card.seasons().getFirst()),
                        "every", Tensor.vector(every),
                        "state", Tensor.of(state, count, state.length / count),
                        "history", Tensor.of(history, history.length / count, count)),
                OUTPUTS);
    }
}
