package fcedge;

import static fcedge.Arguments.require;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Answers readings as they arrive, with a forecast and any alarms. {@link Forecaster#stream} makes one. Many threads
 * may push to it; it takes them one at a time. It holds nothing that needs closing.
 */
public final class ForecastStream {
    private final Timeline timeline;
    private final Outlook outlook;
    private final Monitor monitor;
    /** The model and the version of the alarm graph, to which the alarms' state belongs. */
    private final String owner;

    private final int context;

    private record State(
            String owner,
            List<String> columns,
            Calendar calendar,
            Window window,
            List<Timeline.Leap> leaps,
            List<Timeline.Row> held,
            Monitor.Watch watch) {}

    ForecastStream(ModelFile model, Graph graph, Session alarms, Timeline timeline, Options options) {
        int horizon = options.horizon == null ? model.card().horizon() : options.horizon;
        this.timeline = timeline;
        outlook = new Outlook(graph, timeline, horizon, Math.max(horizon, Monitor.SPAN));
        monitor = new Monitor(alarms, timeline, model, options);
        owner = model.card().checksum() + " " + alarms.version();
        context = model.card().context();
        monitor.catchUp(timeline.window);
    }

    /** Takes values by the name of their column. */
    public Answer push(Temporal time, Map<String, ?> values) {
        return push(new Reading(time, values));
    }

    /**
     * A reading that is late, repeated or far ahead is answered as skipped. One with no values tells the stream that
     * time has passed, so that it can find a sensor silent.
     *
     * @throws IllegalArgumentException if a name or the kind of a value does not fit the model
     */
    public synchronized Answer push(Reading reading) {
        double[] values = timeline.layout.blank();
        timeline.layout.cells(reading).forEach((place, value) -> values[place] = value);
        List<Window> whole = new ArrayList<>();
        boolean closed = timeline.clock.calendar.closes();
        Answer.Status status = Answer.Status.SKIPPED;
        String reason = null;
        try {
            status = timeline.add(reading.time(), values, whole::add);
        } catch (Timeline.Skipped skipped) {
            reason = skipped.getMessage();
        }
        if (closed != timeline.clock.calendar.closes()) {
            monitor.renumber();
        }
        return answer(status, reason, whole);
    }

    /** All that the stream knows, as text for {@link Forecaster#restore}. */
    public synchronized String save() {
        return ModelFile.JSON.toJson(new State(
                owner,
                timeline.layout.names.all(),
                timeline.clock.calendar,
                timeline.window,
                timeline.leaps.stream()
                        .filter(leap -> leap.stands(timeline.window.latest()))
                        .toList(),
                timeline.held,
                monitor.watch));
    }

    /** Replaces a file with {@link #save()}. A crash or a power cut leaves either the old state or the new. */
    public synchronized void save(Path file) throws IOException {
        Path draft = Files.createTempFile(
                file.toAbsolutePath().getParent(), file.getFileName().toString(), null);
        try {
            Files.writeString(draft, save(), WRITE, SYNC);
            Files.move(draft, file, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    synchronized ForecastStream restored(String saved) {
        List<String> columns = timeline.layout.names.all();
        Calendar own = timeline.clock.calendar;
        boolean fits;
        try {
            State state = ModelFile.JSON.fromJson(saved, State.class);
            fits = own.unit().equals(state.calendar.unit())
                    && own.length() == state.calendar.length()
                    && columns.stream().anyMatch(state.columns::contains);
            if (fits) {
                int[] places = columns.stream().mapToInt(state.columns::indexOf).toArray();
                timeline.restore(state.window.rearranged(places, timeline.layout, context), state.calendar);
            }
            if (fits && owner.equals(state.owner) && columns.equals(state.columns)) {
                timeline.leaps = new ArrayList<>(state.leaps);
                timeline.held = new ArrayList<>(state.held);
                monitor.restore(state.watch);
                return this;
            }
        } catch (RuntimeException error) { // Gson reports a missing or mistyped field by many unrelated exceptions.
            throw new IllegalArgumentException("The state is damaged, or is not a stream's.", error);
        }
        require(fits, "This is the state of another stream: its columns or its spacing are not this model's.");
        monitor.catchUp(timeline.window);
        return this;
    }

    private Answer answer(Answer.Status status, String reason, List<Window> whole) {
        List<Alarm> alarms = new ArrayList<>();
        whole.forEach(window -> alarms.addAll(monitor.judge(window, outlook.before(window))));
        Window window = timeline.window;
        return new Answer(
                status,
                reason,
                window.slot == null ? null : timeline.clock.timeAt(window.slot),
                window.slot == null ? null : outlook.after(window),
                List.copyOf(alarms),
                monitor.stale(),
                outlook.futureMissing(window));
    }
}
