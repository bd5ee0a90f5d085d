package fcedge;

import static fcedge.Arguments.require;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * How one column of a history takes its values.
 *
 * @param how how the values of one period combine, or null if a period takes only one
 * @param zeroIfAbsent whether a period without a value had none to count, as in a log of sales
 * @param gaps the numbers that stand for "missing"
 */
record Column(String name, Role role, Aggregate how, boolean zeroIfAbsent, List<String> categories, List<Double> gaps) {
    /** Anything larger is a gap, so that sums and squares of readings stay finite. */
    private static final double LARGEST = 1e150;

    enum Role {
        MEASURED,
        KNOWN,
        STATIC
    }

    static Column of(String name, String column, boolean known, Card card, Schema schema, Aggregate asked) {
        // A model with fixed columns has label/field where its long table had the field.
        boolean prefixed = card.labels().isEmpty() && !schema.labelColumns().isEmpty();
        String field = prefixed ? column.substring(column.lastIndexOf('/') + 1) : column;
        boolean fixed = schema.statics().contains(field);
        boolean covariate = fixed || schema.covariates().contains(field);
        List<String> categories =
                card.categories().getOrDefault(column, card.categories().getOrDefault(field, List.of()));
        Aggregate how = asked != null ? asked : trained(schema);
        if (how != null && (fixed || !categories.isEmpty())) {
            how = Aggregate.LAST;
        } else if (how != null && covariate && schema.salesLog()) {
            how = Aggregate.MEAN;
        }
        Role role = fixed ? Role.STATIC : known ? Role.KNOWN : Role.MEASURED;
        return new Column(name, role, how, schema.salesLog() && !covariate, categories, gaps(field, schema.options()));
    }

    double number(Object value) {
        if (!categories.isEmpty()) {
            String text = value instanceof Number code && code.doubleValue() == code.longValue()
                    ? Long.toString(code.longValue())
                    : Objects.toString(value, ""); // A blank may be a category too.
            int place = find(categories, text);
            return place < 0 ? Double.NaN : place;
        }
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        require(value == null || value instanceof Number, "%s takes numbers, not the text \"%s\".", name, value);
        double number = value == null ? Double.NaN : ((Number) value).doubleValue();
        return Math.abs(number) >= LARGEST || gaps.contains(number) ? Double.NaN : number;
    }

    /** What {@code count} values come to, given what all but the last came to. */
    double combined(double before, double last, int count) {
        return switch (count == 1 || how == null ? Aggregate.LAST : how) {
            case MEAN -> before + (last - before) / count;
            case SUM -> before + last;
            case LAST -> last;
        };
    }

    /** The place of a text in a list, whatever its case; or -1. */
    static int find(List<String> texts, String text) {
        int exact = texts.indexOf(text);
        return exact >= 0
                ? exact
                : IntStream.range(0, texts.size())
                        .filter(place -> texts.get(place).equalsIgnoreCase(text.strip()))
                        .findFirst()
                        .orElse(-1);
    }

    private static Aggregate trained(Schema schema) {
        return switch (schema.options().aggregate()) {
            case null -> schema.salesLog() ? Aggregate.MEAN : null;
            case "count" -> Aggregate.SUM;
            case String how -> Aggregate.valueOf(how.toUpperCase(Locale.ROOT));
        };
    }

    private static List<Double> gaps(String field, Schema.ReadOptions options) {
        List<Double> gaps = new ArrayList<>();
        options.naValues().stream()
                .filter(text -> text.matches("-?\\d+(\\.\\d+)?"))
                .map(Double::valueOf)
                .forEach(gaps::add);
        options.sentinels().stream()
                .filter(pair -> pair.getFirst().equals(field))
                .forEach(pair -> gaps.add((Double) pair.getLast()));
        return gaps;
    }
}
