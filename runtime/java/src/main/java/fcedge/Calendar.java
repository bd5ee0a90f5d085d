package fcedge;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The card's {@code calendar}: where rows fall in time, as runtime/fc_runtime/tables/base/calendar.py describes.
 * Lengths of time are in microseconds.
 *
 * @param changes not in the card: where readings came with another offset than the zone's, in order
 */
record Calendar(
        String unit,
        long step,
        long origin,
        Long early,
        int[][] open,
        int[] days,
        boolean business,
        long timeOfDay,
        String timezone,
        boolean absolute,
        List<Change> changes) {

    static final long SECOND = 1_000_000;
    static final long HOUR = 3600 * SECOND;
    static final long DAY = 24 * HOUR;
    static final long WEEK = 7 * DAY;
    private static final long MONTH = 2_629_746 * SECOND;

    private static final int MOST_CHANGES = 4;

    /** From this tick on, local time is so many seconds ahead of UTC. */
    record Change(long tick, int offset) {}

    Calendar {
        changes = changes == null ? List.of() : changes;
    }

    Calendar with(Change change) {
        List<Change> kept = Stream.concat(
                        changes.stream().skip(changes.size() < MOST_CHANGES ? 0 : 1), Stream.of(change))
                .sorted(Comparator.comparingLong(Change::tick))
                .toList();
        return new Calendar(unit, step, origin, early, open, days, business, timeOfDay, timezone, absolute, kept);
    }

    boolean dated() {
        return !unit.equals("step");
    }

    boolean monthly() {
        return unit.equals("month");
    }

    /** The usual distance between neighbouring rows. */
    long length() {
        return monthly() ? step * MONTH / days.length : step;
    }

    /** The same spacing, where a period takes the rows from its own time on instead of those nearest to it. */
    Calendar forFinerRows() {
        return monthly() || early != null ? this : moved(origin - (step >= DAY ? origin % DAY : 0), 0L);
    }

    /** Rows an hour apart or less are then even in UTC, so that none is lost or repeated when the clocks change. */
    Calendar inZone(ZoneId zone) {
        boolean moves = !absolute && dated() && length() <= HOUR && open.length == 0;
        long from = moves
                ? Math.floorMod(
                        origin
                                - SECOND
                                        * zone.getRules()
                                                .getOffset(Instant.now())
                                                .getTotalSeconds(),
                        step)
                : origin;
        return new Calendar(
                unit, step, from, early, open, days, business, timeOfDay, zone.getId(), absolute || moves, changes);
    }

    Calendar moved(long to, Long lead) {
        return new Calendar(unit, step, to, lead, open, days, business, timeOfDay, timezone, absolute, changes);
    }

    /** With other opening hours, whose weeks begin at {@code start}. */
    Calendar openAt(long start, int[][] hours) {
        return new Calendar(unit, step, start, early, hours, days, business, timeOfDay, timezone, absolute, changes);
    }

    boolean closes() {
        return open.length > 0;
    }

    Calendar onDay(long month, int day, long time) {
        return new Calendar(unit, step, month, early, open, new int[] {day}, false, time, timezone, absolute, changes);
    }
}
