package fcedge;

import static fcedge.Cases.assertTime;
import static fcedge.Cases.model;
import static fcedge.ReadingsTest.refuses;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.gson.annotations.SerializedName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Streams, against what tests/deploy/conformance.py wrote. */
class StreamTest {
    record Case(String name, String model, Cases.Settings options, double[] tolerance, List<Step> steps) {}

    record Step(boolean restart, String time, Map<String, Object> values, Expected answer) {}

    record Expected(
            String time,
            String status,
            Map<String, double[]> forecast,
            @SerializedName("q0.1") Map<String, double[]> low,
            Map<String, double[]> mean,
            List<Detail> details,
            Map<String, String> stale,
            List<String> fallback,
            List<String> futureMissing) {}

    record Detail(String time, String series, String kind, Double value, Double expected, double score, String since) {}

    static final List<Reading> MONTHS = IntStream.range(0, 40)
            .mapToObj(
                    month -> new Reading(LocalDate.of(2020, 1, 1).plusMonths(month), Map.of("north", 100 + month % 12)))
            .toList();

    @TestFactory
    Stream<DynamicTest> answersEqualPythons() {
        return Stream.of(Cases.read("streams.json", Case[].class))
                .flatMap(each -> Stream.of(
                        dynamicTest(each.name, () -> replay(each, false)),
                        dynamicTest(each.name + ", restored at every row", () -> replay(each, true))));
    }

    @Test
    void aHistoryLeadsToTheSameForecastAsItsRows() {
        Forecaster monthly = model("monthly.onnx");
        Answer answer = monthly.stream(MONTHS.subList(0, 39), new Options()).push(MONTHS.getLast());
        assertArrayEquals(monthly.forecast(MONTHS).median(), answer.forecast().median());
    }

    @Test
    void anotherModelTakesOverTheRowsOfASavedFile(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("state");
        Files.writeString(file, "an older state");
        model("format_1.onnx").stream(MONTHS.subList(0, 39), new Options()).save(file);
        Answer answer = model("monthly.onnx")
                .restore(Files.readString(file), new Options())
                .push(MONTHS.getLast());
        assertArrayEquals(
                model("monthly.onnx").forecast(MONTHS).median(),
                answer.forecast().median());
        assertArrayEquals(new String[] {"state"}, folder.toFile().list());
    }

    @Test
    void aModelOfEveryDayTakesOverFromOneOfWeekdays() {
        List<Reading> days = IntStream.of(1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13)
                .mapToObj(day -> new Reading(LocalDate.of(2024, 1, day), Map.of("north", day)))
                .toList();
        String state = model("weekdays.onnx").stream(days.subList(0, 10), new Options())
                .save();
        Answer answer = model("daily.onnx").restore(state, new Options()).push(days.getLast());
        assertArrayEquals(
                model("daily.onnx").forecast(days).median(), answer.forecast().median());
    }

    @Test
    void whatDoesNotFitIsRefused() {
        String state = model("monthly.onnx").stream(MONTHS, new Options()).save();
        refuses("damaged", () -> model("monthly.onnx").restore(state.substring(0, state.length() / 2), new Options()));
        refuses("damaged", () -> model("monthly.onnx").restore("{}", new Options()));
        refuses("another stream", () -> model("hourly.onnx").restore(state, new Options()));
        refuses("not 3", () -> model("hourly.onnx").stream(List.of(), new Options().alarmEvery(Duration.ofHours(3))));
        var rooms = Stream.of("lab", "hall")
                .map(room -> new Reading(ReadingsTest.DAY, room, Map.of("co2", 500)))
                .toList();
        refuses("one label", () -> model("rooms.onnx").stream(rooms, new Options()));
        refuses(
                "label hall",
                () -> model("rooms.onnx").stream(rooms, new Options().label("lab"))
                        .push(rooms.getLast()));
    }

    @Test
    void threadsThatPushTheSameRowsLeaveWhatOneWould() throws Exception {
        ForecastStream shared = model("monthly.onnx").stream();
        ForecastStream alone = model("monthly.onnx").stream();
        MONTHS.forEach(alone::push);
        long taken = 0;
        try (var threads = Executors.newFixedThreadPool(4)) {
            for (var count : IntStream.range(0, 4)
                    .mapToObj(_ -> threads.submit(() -> MONTHS.stream()
                            .map(shared::push)
                            .filter(answer -> answer.status() == Answer.Status.OK)
                            .count()))
                    .toList()) {
                taken += count.get();
            }
        }
        assertEquals(MONTHS.size(), taken);
        assertEquals(alone.save(), shared.save());
    }

    @Test
    void emptyReadingsRevealASilentSensor() {
        var start = LocalDateTime.of(2024, 1, 1, 0, 0);
        var history = IntStream.range(0, 100)
                .mapToObj(hour -> new Reading(start.plusHours(hour), Map.of("flow", hour % 7)))
                .toList();
        ForecastStream stream = model("hourly.onnx").stream(history, new Options());
        List<Alarm> alarms = new ArrayList<>();
        IntStream.range(100, 124)
                .forEach(hour -> alarms.addAll(
                        stream.push(start.plusHours(hour), Map.of()).alarms()));
        assertEquals(
                List.of(Alarm.Kind.SILENT), alarms.stream().map(Alarm::kind).toList());
        assertEquals(start.plusHours(100), alarms.getFirst().since());
    }

    static void replay(Case each, boolean always) {
        Forecaster model = model(each.model);
        ForecastStream stream = model.stream(List.of(), each.options.options());
        for (Step step : each.steps) {
            if (step.restart || (always && step.answer != null)) {
                stream = model.restore(stream.save(), each.options.options());
            }
            Answer got = step.restart ? null : stream.push(Cases.time(step.time), step.values);
            if (step.answer != null) {
                compare(step.answer, got, each.tolerance, step.time);
            }
        }
    }

    static void compare(Expected expected, Answer got, double[] tolerance, String at) {
        assertEquals(expected.status, got.status().name().toLowerCase(Locale.ROOT), at);
        assertTime(expected.time, got.time());
        assertEquals(expected.stale, got.stale(), at);
        assertEquals(Objects.requireNonNullElse(expected.futureMissing, List.of()), got.futureMissing(), at);
        Forecast forecast = got.forecast();
        List<String> series = forecast == null ? List.of() : forecast.series();
        assertEquals(List.copyOf(expected.forecast.keySet()), series, at);
        for (int place = 0; place < series.size(); place++) {
            String name = series.get(place);
            assertArrayEquals(expected.forecast.get(name), forecast.median(name), tolerance[place], at);
            assertArrayEquals(expected.low.get(name), forecast.quantile(name, 0.1), tolerance[place], at);
            assertArrayEquals(expected.mean.get(name), forecast.mean(name), tolerance[place], at);
            assertEquals(expected.fallback.contains(name), forecast.fallback()[place], at);
        }
        assertEquals(expected.details.size(), got.alarms().size(), at);
        for (int place = 0; place < expected.details.size(); place++) {
            Detail detail = expected.details.get(place);
            Alarm alarm = got.alarms().get(place);
            assertEquals(
                    detail.series + " " + detail.kind,
                    alarm.series() + " " + alarm.kind().name().toLowerCase(Locale.ROOT),
                    at);
            assertTime(detail.time, alarm.time());
            assertTime(detail.since, alarm.since());
            assertEquals(Objects.requireNonNullElse(detail.value, Double.NaN), alarm.value(), at);
            double near = tolerance[series.indexOf(detail.series)];
            assertEquals(Objects.requireNonNullElse(detail.expected, Double.NaN), alarm.expected(), near, at);
            assertEquals(detail.score, alarm.score(), 0.011, at);
        }
    }
}
