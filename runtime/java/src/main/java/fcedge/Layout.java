package fcedge;

import static fcedge.Arguments.require;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The columns of a history for some labels, and where each named value goes among them. */
final class Layout {
    final Graph.Columns names;
    final List<Column> columns;
    final int[] series;
    final int[] known;
    /** Whether each reading is an event, so that none repeats another and no period is known to be whole. */
    final boolean log;

    private final Card card;
    private final List<String> labels;
    private final List<String> fields;
    private final Map<String, Integer> byField = new HashMap<>();
    private final Map<String, Integer> byLabel = new HashMap<>();

    /** Readings without a label have the label "", which is a new one to a model that takes labels. */
    Layout(Card card, Schema schema, List<String> given, Aggregate aggregate) {
        boolean fixed = card.labels().isEmpty();
        require(
                !fixed || given.equals(List.of("")),
                "This model's columns are fixed, so it takes no label. Give the values by column: %s.",
                card.columns());
        this.card = card;
        log = schema.salesLog();
        fields = fixed ? card.columns() : card.fields();
        labels = given.stream().map(this::spelled).distinct().toList();
        labels.forEach(label -> byLabel.put(label, byLabel.size()));
        fields.forEach(field -> byField.put(field, byField.size()));
        names = fixed
                ? Graph.Columns.of(card)
                : new Graph.Columns(
                        named(fields),
                        named(card.seriesFields()),
                        named(card.knownFields()),
                        labels.stream().mapToLong(card.labels()::indexOf).toArray());
        series = places(fixed ? card.series() : card.seriesFields());
        known = places(fixed ? card.known() : card.knownFields());
        var ahead = new HashSet<>(names.known());
        columns = IntStream.range(0, names.all().size())
                .mapToObj(place -> {
                    String name = names.all().get(place);
                    return Column.of(
                            name, fields.get(place % fields.size()), ahead.contains(name), card, schema, aggregate);
                })
                .toList();
    }

    /** Whether a period may take several readings. */
    boolean aggregates() {
        return columns.getFirst().how() != null;
    }

    double[] blank() {
        double[] row = new double[columns.size()];
        Arrays.fill(row, Double.NaN);
        return row;
    }

    /** A reading's values by the place of their column, without those that are missing. */
    Map<Integer, Double> cells(Reading reading) {
        Map<Integer, Double> cells = new HashMap<>();
        reading.values().forEach((name, value) -> {
            int place = place(reading.label(), name);
            double number = columns.get(place).number(value);
            if (!Double.isNaN(number)) {
                cells.put(place, number);
            }
        });
        return cells;
    }

    /** Whether a row holds known covariates and no measurement. */
    boolean isPlan(double[] row) {
        return !isMeasured(row) && holds(row, Column.Role.KNOWN);
    }

    boolean isMeasured(double[] row) {
        return holds(row, Column.Role.MEASURED);
    }

    /** Fills a row's gaps with what goes without saying after the row before it: static fields, and a log's zeros. */
    double[] carried(double[] before, double[] row) {
        double[] filled = row.clone();
        for (int place = 0; place < filled.length; place++) {
            if (Double.isNaN(filled[place]) && !Double.isNaN(before[place])) {
                Column column = columns.get(place);
                filled[place] =
                        column.role() == Column.Role.STATIC ? before[place] : column.zeroIfAbsent() ? 0 : Double.NaN;
            }
        }
        return filled;
    }

    static double[] pick(double[] row, int[] places) {
        double[] picked = new double[places.length];
        Arrays.setAll(picked, at -> places[at] < 0 ? Double.NaN : row[places[at]]);
        return picked;
    }

    private boolean holds(double[] row, Column.Role role) {
        return IntStream.range(0, row.length)
                .anyMatch(at -> !Double.isNaN(row[at]) && columns.get(at).role() == role);
    }

    private int place(String label, String field) {
        int owner = label == null ? byLabel.getOrDefault("", 0) : byLabel.getOrDefault(label, -1);
        owner = owner < 0 ? byLabel.getOrDefault(spelled(label), -1) : owner;
        require(owner >= 0, "This stream is not that of the label %s. Give each label a stream of its own.", label);
        require(byField.containsKey(field), "The model has no column %s; it has %s.", field, fields);
        return owner * fields.size() + byField.get(field);
    }

    private int[] places(List<String> some) {
        return labels.stream()
                .flatMapToInt(label -> some.stream().mapToInt(field -> place(label, field)))
                .toArray();
    }

    private String spelled(String label) {
        int place = Column.find(card.labels(), label);
        return place < 0 ? label : card.labels().get(place);
    }

    /** Each label's columns are named as the card names those of its first. */
    private List<String> named(List<String> fields) {
        List<String> named = new ArrayList<>();
        for (String label : labels) {
            for (String field : fields) {
                String example = card.columns().get(card.fields().indexOf(field));
                named.add(
                        label.isEmpty()
                                ? field
                                : label
                                        + example.substring(
                                                card.labels().getFirst().length()));
            }
        }
        return List.copyOf(named);
    }
}
