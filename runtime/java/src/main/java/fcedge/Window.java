package fcedge;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The last whole rows of a stream, and what is known of the periods that follow. A window that has been handed on is
 * never changed, so an earlier one can be kept and returned to.
 */
final class Window {
    /** One more than the model reads, so that the last can be judged against the forecast from those before it. */
    double[][] rows;
    /** The period of the last row, or null before the first. */
    Long slot;
    /** The readings of the latest period. That is at {@link #slot} too, or at the next while it is unfinished. */
    Period period;

    boolean unfinished;
    /** The known covariates that were given for later periods. */
    Map<Long, Period> ahead = Map.of();
    /** The tick of the latest reading, and how far apart the readings have been of late. */
    Long tick;

    Long spacing;
    /** The tick of the stream's first reading, while its period is the latest. */
    Long began;
    /** The tick of the last reading outside the model's opening hours, while the clock has room for such. */
    Long outside;

    private Window() {}

    static Window empty(Layout layout, int context) {
        var window = new Window();
        window.rows = new double[context + 1][];
        Arrays.fill(window.rows, layout.blank());
        window.period = Period.empty(layout);
        return window;
    }

    Window copy() {
        var copy = new Window();
        copy.rows = rows;
        copy.slot = slot;
        copy.period = period;
        copy.unfinished = unfinished;
        copy.ahead = ahead;
        copy.tick = tick;
        copy.spacing = spacing;
        copy.began = began;
        copy.outside = outside;
        return copy;
    }

    Long latest() {
        return slot == null ? null : slot + (unfinished ? 1 : 0);
    }

    double[] lastRow() {
        return rows[rows.length - 1];
    }

    /** The known covariates that were given for a period, with NaN for the others. */
    double[] planned(long at, Layout layout) {
        return ahead.containsKey(at) ? ahead.get(at).values() : layout.blank();
    }

    /** Ready for the first reading of the period {@code at}, with gaps for the periods that had none. */
    Window before(long at, Layout layout) {
        Window next = copy();
        int absent = slot == null ? rows.length : (int) Math.min(at - 1 - slot, rows.length);
        if (absent > 0) {
            next.rows = Arrays.copyOfRange(rows, absent, rows.length + absent);
            for (int age = absent; age > 0; age--) {
                next.rows[rows.length - age] = layout.carried(lastRow(), planned(at - age, layout));
            }
        }
        if (!ahead.isEmpty()) {
            next.ahead = new HashMap<>(ahead);
            next.ahead.keySet().removeIf(planned -> planned < at);
        }
        next.period = period.next(layout);
        next.slot = at - 1;
        next.unfinished = true;
        next.began = null;
        return next;
    }

    /** With {@code row} as the whole of the latest period, over the covariates that were given ahead for it. */
    Window finished(double[] row, Layout layout) {
        Window next = copy();
        double[] whole = planned(latest(), layout).clone();
        Arrays.setAll(whole, place -> Double.isNaN(row[place]) ? whole[place] : row[place]);
        next.rows = unfinished ? Arrays.copyOfRange(rows, 1, rows.length + 1) : rows.clone();
        next.rows[rows.length - 1] = layout.carried(next.rows[rows.length - 2], whole);
        next.slot = latest();
        next.unfinished = false;
        return next;
    }

    Window withPlan(long at, Period plan) {
        Window next = copy();
        next.ahead = new HashMap<>(ahead);
        next.ahead.put(at, plan);
        return next;
    }

    /** The same rows on a clock with other opening hours. Those that it has no period for are left out. */
    Window moved(Clock from, Clock to, Layout layout) {
        Window next = copy();
        next.ahead = new HashMap<>();
        ahead.forEach((at, plan) -> {
            if (to.isOpen(from.tickAt(at))) {
                next.ahead.put(to.slot(from.tickAt(at)), plan);
            }
        });
        if (slot != null) {
            next.slot = to.slot(from.tickAt(latest())) - (unfinished ? 1 : 0);
            next.rows = new double[rows.length][];
            Arrays.setAll(next.rows, row -> {
                long at = to.tickAt(next.slot + 1 - rows.length + row);
                long old = from.slot(at) - slot + rows.length - 1;
                return from.isOpen(at) && old >= 0 ? rows[(int) old] : layout.blank();
            });
        }
        return next;
    }

    /** For a model whose columns were at these places, or at -1 if they are new. Its context may differ too. */
    Window rearranged(int[] places, Layout layout, int context) {
        Window next = copy();
        next.rows = new double[context + 1][];
        int extra = context + 1 - rows.length;
        Arrays.setAll(next.rows, row -> row < extra ? layout.blank() : Layout.pick(rows[row - extra], places));
        next.period = period.rearranged(places);
        next.ahead = new HashMap<>(ahead);
        next.ahead.replaceAll((_, plan) -> plan.rearranged(places));
        return next;
    }
}
