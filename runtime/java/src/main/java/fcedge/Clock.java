package fcedge;

import static fcedge.Arguments.require;
import static fcedge.Calendar.DAY;
import static fcedge.Calendar.HOUR;
import static fcedge.Calendar.SECOND;
import static fcedge.Calendar.WEEK;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.time.ZoneOffset.UTC;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalQueries;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A calendar's map between times, ticks and slots. A tick is microseconds since 1970, in UTC if the calendar is
 * absolute and else on the wall clock. Slots number the periods. One instance serves one thread at a time.
 */
final class Clock {
    private static final long MONDAY = 4 * DAY;
    private static final YearMonth EPOCH = YearMonth.of(1970, 1);

    final Calendar calendar;
    private final ZoneId zone;
    private final int[] openSteps;
    private long[] lastSeconds = {};
    private long lastFirst;

    Clock(Calendar calendar) {
        this.calendar = calendar;
        zone = calendar.timezone() == null ? null : zone(calendar.timezone());
        openSteps = Arrays.stream(calendar.open())
                .flatMapToInt(run -> IntStream.range(run[0], run[1]))
                .toArray();
    }

    /** The ticks that a time may mean, in order. There are two in the hour that the clocks repeat. */
    long[] ticks(Temporal time) {
        require(calendar.dated(), "This model's rows have no dates, so give them without a time.");
        return switch (time) {
            case LocalDate date -> ticks(date.atStartOfDay());
            case LocalDateTime local
            when calendar.absolute() -> {
                ZonedDateTime zoned = local.atZone(zone);
                yield new long[] {
                    micros(zoned.toInstant()),
                    micros(zoned.withLaterOffsetAtOverlap().toInstant())
                };
            }
            case LocalDateTime local -> new long[] {micros(local.toInstant(UTC))};
            case OffsetDateTime offset -> ticks(offset.toZonedDateTime());
            case ZonedDateTime zoned -> ticks(zone == null ? zoned.toLocalDateTime() : zoned.toInstant());
            case Instant instant when calendar.absolute() -> new long[] {micros(instant)};
            case Instant instant when zone != null -> ticks(LocalDateTime.ofInstant(instant, zone));
            default ->
                throw new IllegalArgumentException(
                        time instanceof Instant
                                ? "This model has no time zone, so it cannot place an Instant. Set Options.timezone."
                                : "A time must have a date, as a LocalDateTime has; %s has none.".formatted(time));
        };
    }

    /** The period of a tick. One outside opening hours has the last period before it. */
    long slot(long tick) {
        if (calendar.monthly()) {
            return monthlySlot(wall(tick + (calendar.early() == null ? 0 : calendar.early()))
                    .toLocalDate());
        }
        long steps = steps(tick);
        if (openSteps.length == 0) {
            return steps;
        }
        int found = openPlace(steps);
        return floorDiv(steps, WEEK / calendar.step()) * openSteps.length + (found >= 0 ? found : -found - 2);
    }

    boolean isOpen(long tick) {
        return openSteps.length == 0 || openPlace(steps(tick)) >= 0;
    }

    long tickAt(long slot) {
        if (calendar.monthly()) {
            int[] days = calendar.days();
            YearMonth month = EPOCH.plusMonths(calendar.origin() + floorDiv(slot, days.length) * calendar.step());
            LocalDate day = month.atDay(Math.min(days[floorMod(slot, days.length)], month.lengthOfMonth()));
            return (calendar.business() ? weekdayNear(day) : day).toEpochDay() * DAY + calendar.timeOfDay();
        }
        int open = openSteps.length;
        long steps =
                open == 0 ? slot : floorDiv(slot, open) * (WEEK / calendar.step()) + openSteps[floorMod(slot, open)];
        return calendar.origin() + steps * calendar.step();
    }

    /** A ZonedDateTime, a LocalDateTime if the calendar has no zone, or null if it has no dates. */
    Temporal timeAt(long slot) {
        if (!calendar.dated()) {
            return null;
        }
        LocalDateTime time = wall(tickAt(slot));
        if (zone == null) {
            return time;
        }
        return calendar.absolute() ? zoned(tickAt(slot)) : time.atZone(zone);
    }

    /** The graph's {@code time} input. A stream asks for nearly the same slots each time, so the last are kept. */
    long[] wallSeconds(long first, int count) {
        long[] seconds = new long[count];
        long shift = first - lastFirst;
        int kept = shift < 0 ? 0 : Math.clamp(lastSeconds.length - shift, 0, count);
        System.arraycopy(lastSeconds, kept == 0 ? 0 : (int) shift, seconds, 0, kept);
        for (int row = kept; row < count; row++) {
            seconds[row] = wallSecond(first + row);
        }
        lastFirst = first;
        lastSeconds = seconds;
        return seconds;
    }

    /** The same spacing, moved so that a row falls on this tick: Mondays for Sundays, or month ends for starts. */
    Clock aligned(long tick) {
        long miss = Math.abs(tick - tickAt(slot(tick)));
        long step = calendar.step();
        if (calendar.monthly()) {
            boolean early = calendar.early() != null && calendar.early() != 0;
            if (calendar.days().length > 1 || early || miss < (calendar.business() ? 4 : 1) * DAY) {
                return this;
            }
            LocalDate date = wall(tick).toLocalDate();
            int day = date.getDayOfMonth() == date.lengthOfMonth() ? 31 : date.getDayOfMonth();
            return new Clock(calendar.onDay(floorMod(months(date), step), day, floorMod(tick, DAY)));
        }
        // Jitter moves nothing, and nor does a time within a period that is known by its start or its end.
        if (calendar.early() != null || miss <= Math.min(step / 10, HOUR) || (openSteps.length > 0 && step != DAY)) {
            return this;
        }
        return new Clock(calendar.moved((openSteps.length > 0 ? MONDAY : 0) + floorMod(tick, step), null));
    }

    /** Follows a time's zone, if the trained clock has none, or has an offset that daylight saving has changed. */
    Clock inZoneOf(Temporal time, Clock trained) {
        ZoneId own = time.query(TemporalQueries.zone());
        if (own == null || !calendar.absolute()) {
            boolean adopts = own != null && zone == null && calendar.inZone(own).absolute();
            return adopts ? new Clock(calendar.inZone(own)) : this;
        }
        var change = new Calendar.Change(tickAt(slot(ticks(time)[0])), time.get(ChronoField.OFFSET_SECONDS));
        boolean follows = trained.zone == null
                || (trained.zone.normalized() instanceof ZoneOffset fixed
                        && change.offset() != 0
                        && Math.abs(change.offset() - fixed.getTotalSeconds()) <= HOUR / SECOND);
        int known = zoned(change.tick()).getOffset().getTotalSeconds();
        return follows && change.offset() != known ? new Clock(calendar.with(change)) : this;
    }

    double rowsIn(Duration time) {
        require(calendar.dated(), "This model's rows have no dates, so give a number of rows and not a time.");
        double inWeek = openSteps.length > 0 ? openSteps.length : (double) WEEK / calendar.length();
        return inWeek * time.toSeconds() * SECOND / WEEK;
    }

    private long wallSecond(long slot) {
        long tick = tickAt(slot);
        return floorDiv(tick, SECOND)
                + (calendar.absolute() ? zoned(tick).getOffset().getTotalSeconds() : 0);
    }

    private ZonedDateTime zoned(long tick) {
        ZoneId current = zone;
        for (Calendar.Change change : calendar.changes()) {
            current = change.tick() <= tick ? ZoneOffset.ofTotalSeconds(change.offset()) : current;
        }
        return wall(tick).toInstant(UTC).atZone(current);
    }

    private long steps(long tick) {
        long early = calendar.early() == null ? calendar.step() / 2 : calendar.early();
        return floorDiv(tick - calendar.origin() + early, calendar.step());
    }

    private int openPlace(long steps) {
        return Arrays.binarySearch(openSteps, (int) floorMod(steps, WEEK / calendar.step()));
    }

    private long monthlySlot(LocalDate date) {
        int[] days = calendar.days();
        long period =
                floorDiv(months(date) - calendar.origin() + (days[0] >= 28 ? calendar.step() - 1 : 0), calendar.step());
        if (days.length == 1) {
            return period;
        }
        // Periods that run to the month's end are known by their last day, and others by their first.
        int day = date.getDayOfMonth();
        return period * days.length
                + (days[days.length - 1] == 31
                        ? Arrays.stream(days).filter(last -> last < day).count()
                        : Arrays.stream(days).filter(first -> first <= day).count() - 1);
    }

    /** The day itself or the next weekday, unless that is in the next month. */
    private static LocalDate weekdayNear(LocalDate day) {
        int weekday = day.get(ChronoField.DAY_OF_WEEK);
        LocalDate next = weekday <= 5 ? day : day.plusDays(8 - weekday);
        return next.getMonth() == day.getMonth() ? next : next.minusDays(3);
    }

    private static long months(LocalDate date) {
        return EPOCH.until(YearMonth.from(date), ChronoUnit.MONTHS);
    }

    private static long micros(Instant instant) {
        require(Math.abs(instant.getEpochSecond()) < 1L << 38, "%s is beyond the year 9999.", instant);
        return instant.getEpochSecond() * SECOND + instant.getNano() / 1000;
    }

    private static LocalDateTime wall(long tick) {
        return LocalDateTime.ofEpochSecond(floorDiv(tick, SECOND), (int) floorMod(tick, SECOND) * 1000, UTC);
    }

    /** The card has an IANA name, or an offset as the user wrote it: UTC+01:00, +0100 or +1. */
    private static ZoneId zone(String name) {
        return name.matches("(?i)utc|z")
                ? UTC
                : ZoneId.of(name.replaceFirst("^(?:UTC)?([-+])(\\d(?::?\\d\\d)?)$", "$10$2"));
    }
}
