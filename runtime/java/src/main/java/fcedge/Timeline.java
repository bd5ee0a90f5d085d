package fcedge;

import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Which readings to believe, and where each belongs: runtime/fc_runtime/stream/timeline.py in Java.
 *
 * <p>A row far ahead of the others is held, and believed only if the next period follows it. Should that prove wrong,
 * two periods in a row from the gap that it left take the stream back to where it was. That can be undone likewise.
 */
final class Timeline {
    private static final long LONGEST_GAP = 731 * Calendar.DAY;
    private static final long QUIET = Calendar.WEEK + Calendar.DAY;
    private static final int FEWEST_GAP_ROWS = 12;
    private static final int MOST_HELD = 1000;
    private static final int MOST_LEAPS = 4;
    /** For so long the first rows of all may prove to have had a wrong clock. */
    private static final int FIRST_ROWS = 24;
    /** Readings are finer than the periods if they are less than this share of one apart. */
    private static final double FINER = 0.85;

    final Layout layout;
    Clock clock;
    Window window;
    List<Leap> leaps = new ArrayList<>();
    List<Row> held = new ArrayList<>();
    private final long far;
    private final Clock trained;
    /** Whether the caller chose the zone, so that no reading may change it. */
    private final boolean zoneGiven;

    record Row(long tick, double[] values) {}

    /** The window before a gap, the slot after it, and the last slot, if any, from which the stream may go back. */
    record Leap(Window window, long to, Long expires) {
        boolean stands(long latest) {
            return expires == null || latest <= expires;
        }
    }

    /** A row that is not taken, or not yet. */
    static final class Skipped extends Exception {
        private static final long serialVersionUID = 1;

        Skipped(String reason, Object... values) {
            super(reason.formatted(values), null, false, false);
        }
    }

    Timeline(Layout layout, Calendar calendar, int context, boolean zoneGiven) {
        this.layout = layout;
        this.zoneGiven = zoneGiven;
        trained = new Clock(calendar);
        clock = trained;
        window = Window.empty(layout, context);
        far = calendar.dated()
                ? Math.min(context, Math.max(FEWEST_GAP_ROWS, LONGEST_GAP / calendar.length()))
                : context;
    }

    /** Takes a row. {@code whole} is given the window after each period that is now whole, or has more in it. */
    Answer.Status add(Temporal time, double[] values, Consumer<Window> whole) throws Skipped {
        if (time == null) {
            return add(new Row(nextTick(values), values), whole);
        }
        long[] ticks = align(time).ticks(time);
        try {
            return add(new Row(ticks[0], values), whole);
        } catch (Skipped skipped) {
            if (ticks[ticks.length - 1] == ticks[0]) {
                throw skipped;
            }
            return add(new Row(ticks[1], values), whole);
        }
    }

    /** Takes a row of a history. Those come in order, so none is doubted. */
    void addPast(Row row) throws Skipped {
        long slot = locate(row);
        if (isAhead(row, slot)) {
            plan(row, slot);
        } else {
            take(row, slot, _ -> {});
        }
    }

    /** The last period of a log's history is taken for whole, as in a file. */
    void endPast() {
        window = layout.log && window.unfinished ? finished(window) : window;
    }

    /** An empty timeline takes the phase of its first reading, and any follows its zone, as a table would. */
    Clock align(Temporal time) {
        boolean empty = window.slot == null && window.ahead.isEmpty();
        if (!zoneGiven && (empty || clock.calendar.absolute())) {
            clock = clock.inZoneOf(time, trained);
        }
        if (empty) {
            clock = layout.aggregates() && clock.calendar.monthly() ? clock : clock.aligned(clock.ticks(time)[0]);
        }
        return clock;
    }

    /** Takes a saved window, and moves it to the model's opening hours if a refit has changed those. */
    void restore(Window saved, Calendar calendar) {
        Calendar own = trained.calendar;
        window = saved;
        clock = new Clock(calendar);
        if (!Arrays.deepEquals(calendar.open(), own.open()) && (saved.outside == null || !own.closes())) {
            move(calendar.openAt(
                    own.origin() - own.origin() % own.step() + calendar.origin() % own.step(), own.open()));
            window.outside = null;
        }
    }

    /** The tick of a row that came without a time. */
    long nextTick(double[] values) {
        Arguments.require(window.slot != null || !clock.calendar.dated(), "The first reading needs a time.");
        long last = Objects.requireNonNullElse(window.latest(), -1L);
        return clock.tickAt(
                1 + (layout.isPlan(values) ? window.ahead.keySet().stream().reduce(last, Math::max) : last));
    }

    private Answer.Status add(Row row, Consumer<Window> whole) throws Skipped {
        if (trained.calendar.closes() && layout.isMeasured(row.values)) {
            makeRoom(row.tick);
        }
        long slot = locate(row);
        Window before = window;
        Long latest = before.latest();
        if (isAhead(row, slot)) {
            plan(row, slot);
            return Answer.Status.AHEAD;
        }
        if (latest != null && (slot < latest || slot > latest + far)) {
            doubt(row, slot, latest, whole);
        } else {
            take(row, slot, whole);
            held.clear();
            if (latest == null || slot > latest + 1) {
                remember(new Leap(before, slot, slot + (latest == null ? FIRST_ROWS : 0)));
            }
        }
        return window.unfinished ? Answer.Status.PENDING : Answer.Status.OK;
    }

    /** A reading outside the model's days and hours opens all of them, until a week has passed without another. */
    private void makeRoom(long tick) {
        Long latest = window.latest();
        if (latest != null && (clock.slot(tick) < latest || clock.slot(tick) > latest + far)) {
            return;
        }
        Calendar now = clock.calendar;
        Clock hours = now.closes() ? clock : new Clock(now.openAt(now.origin(), trained.calendar.open()));
        window = window.copy();
        if (!hours.isOpen(tick)) {
            window.outside = tick;
        } else if (window.outside != null && !window.unfinished && Math.abs(tick - window.outside) >= QUIET) {
            window.outside = null;
        }
        if (now.closes() != (window.outside == null)) {
            move(now.closes() ? now.openAt(now.origin(), new int[0][]) : hours.calendar);
        }
    }

    private void move(Calendar calendar) {
        Clock to = new Clock(calendar);
        window = window.moved(clock, to, layout);
        clock = to;
        leaps.clear();
        held.clear();
    }

    private boolean isAhead(Row row, long slot) {
        return (window.slot == null || slot > window.latest()) && layout.isPlan(row.values);
    }

    private void remember(Leap leap) {
        leaps.removeIf(each -> !each.stands(leap.to));
        leaps.add(leap);
        leaps.subList(0, Math.max(0, leaps.size() - MOST_LEAPS)).clear();
    }

    /** The window that the stream left and that a row at this slot would continue, if it may still return there. */
    private Window wayBack(long slot, long latest) {
        for (Leap leap : leaps) {
            Long left = leap.window.latest();
            if (leap.stands(latest) && (left == null ? slot < leap.to - far : left < slot && slot < leap.to)) {
                return leap.window;
            }
        }
        return null;
    }

    /** Deals with a row that is late or far ahead. */
    private void doubt(Row row, long slot, long latest, Consumer<Window> whole) throws Skipped {
        Window base = wayBack(slot, latest);
        var skipped = slot > latest
                ? new Skipped("%s is %d rows ahead; it waits for the next to agree.", name(slot), slot - latest)
                : new Skipped("%s is late: the stream is at %s.", name(slot), name(latest));
        if (base == null && slot < latest) {
            throw skipped;
        }
        long first = held.isEmpty() ? slot : clock.slot(held.getFirst().tick);
        if (slot <= first || slot > first + far || (first > latest) != (slot > latest)) {
            held.subList(first == slot ? Math.min(held.size(), MOST_HELD) : 0, held.size())
                    .clear();
            held.add(row);
            throw skipped;
        }
        base = base == null ? window : base;
        leaps.removeIf(leap -> leap.to > first || !leap.stands(first));
        remember(new Leap(base, first, base.slot == null ? first + FIRST_ROWS : null));
        if (slot < latest) {
            leaps.add(new Leap(window, latest + far, latest));
        }
        window = base;
        held.add(row);
        for (Row each : held) {
            try {
                take(each, clock.slot(each.tick), whole);
            } catch (Skipped _) {
                // It repeats another row that was held, and has been answered as skipped already.
            }
        }
        held.clear();
    }

    private void take(Row row, long slot, Consumer<Window> whole) throws Skipped {
        Window next = window.copy();
        Long previous = next.tick;
        if (previous != null && row.tick > previous) {
            // Rows may be absent, so the spacing shrinks at once but grows only by degrees.
            long most = next.spacing == null ? clock.calendar.length() : next.spacing + next.spacing / 8 + 1;
            next.spacing = Math.min(row.tick - previous, most);
        }
        double[] values = row.values;
        if (Objects.equals(next.latest(), slot)) {
            values = layout.log ? values : news(row, slot);
        } else {
            if (next.unfinished) {
                next = finished(next);
                whole.accept(next);
            }
            // The periods between a log's lines are readings of zero, which the alarms must see.
            for (int gap = 0; layout.log && next.slot != null && next.slot + 1 < slot && gap < far; gap++) {
                next = finished(next.before(next.slot + 1, layout));
                whole.accept(next);
            }
            next = next.before(slot, layout);
            next.began = previous == null ? row.tick : null;
        }
        next.period = next.period.merged(values, row.tick, layout, false);
        next.tick = previous == null ? row.tick : Math.max(row.tick, previous);
        boolean moreToCome = layout.aggregates()
                && clock.calendar.dated()
                && (next.spacing == null || shares(next, row.tick + next.spacing));
        window = next.unfinished && (moreToCome || layout.log) ? next : finished(next);
        if (!window.unfinished) {
            whole.accept(window);
        }
    }

    /** The values of a further row of the latest period that add to it. */
    private double[] news(Row row, long slot) throws Skipped {
        Period period = window.period;
        boolean aggregates = layout.aggregates();
        double[] fresh = layout.blank();
        List<String> old = new ArrayList<>();
        boolean adds = false;
        boolean differs = false;
        for (int place = 0; place < fresh.length; place++) {
            Column column = layout.columns.get(place);
            double value = row.values[place];
            boolean measured = column.role() == Column.Role.MEASURED;
            boolean same = value == period.values()[place];
            boolean repeats = aggregates ? row.tick <= period.ticks()[place] : period.counts()[place] > 0;
            if (!Double.isNaN(value) && repeats && (measured || same || aggregates)) {
                old.add(column.name());
                differs |= measured && !same;
            } else if (!Double.isNaN(value)) {
                fresh[place] = value;
                adds = true;
            }
        }
        if (aggregates ? adds || old.isEmpty() : adds && !differs) {
            return fresh;
        }
        String advice = aggregates || row.tick == window.tick
                ? ""
                : " If readings are finer than the model's rows, give an aggregate.";
        throw new Skipped(
                "%s is repeated: its period has %s already.%s", name(slot), old.isEmpty() ? "a row" : old, advice);
    }

    /** Closes the latest period. A sum that lacks rows, or began before the stream, is too low and so a gap. */
    private Window finished(Window open) {
        double[] row = open.period.values().clone();
        boolean late = open.began != null && shares(open, open.began - Objects.requireNonNullElse(open.spacing, 1L));
        for (int place = 0; place < row.length && !layout.log; place++) {
            if (layout.columns.get(place).how() == Aggregate.SUM && (late || open.period.isShort(place))) {
                row[place] = Double.NaN;
            }
        }
        return open.finished(row, layout);
    }

    /** Whether the readings are finer than the periods, and one at this tick would fall in the latest period too. */
    private boolean shares(Window open, long tick) {
        boolean finer = open.spacing == null || open.spacing < FINER * clock.calendar.length();
        return finer && clock.isOpen(tick) && clock.slot(tick) == open.latest();
    }

    private void plan(Row row, long slot) throws Skipped {
        int most = Forecaster.LONGEST_HORIZON;
        Period before = window.ahead.get(slot);
        if ((window.slot != null && slot > window.latest() + most) || (before == null && window.ahead.size() > most)) {
            throw new Skipped("%s is too far ahead: a stream plans for %d rows at most.", name(slot), most);
        }
        window = window.withPlan(
                slot, (before == null ? Period.empty(layout) : before).merged(row.values, row.tick, layout, true));
    }

    private long locate(Row row) throws Skipped {
        long slot = clock.slot(row.tick);
        if (!clock.isOpen(row.tick)) {
            throw new Skipped("The reading after %s is outside the model's days and hours.", name(slot));
        }
        return slot;
    }

    String name(long slot) {
        return clock.calendar.dated() ? clock.timeAt(slot).toString() : "Row " + slot;
    }
}
