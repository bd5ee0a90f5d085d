import fcedge.Card;
import fcedge.Forecast;
import fcedge.Forecaster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** Forecasts from a plain CSV file: a header, a row for every period, no quotes, and empty cells for gaps. */
public class Example {
    public static void main(String[] args) {
        if (args.length < 2 || args.length > 3) {
            System.err.println("Usage: Example MODEL.onnx HISTORY.csv [FUTURE.csv]");
            System.exit(2);
        }
        try (Forecaster forecaster = Forecaster.load(Path.of(args[0]))) {
            Card card = forecaster.card();
            double[][] history = read(Path.of(args[1]), card.columns());
            Forecast forecast = args.length == 3
                    ? forecaster.predict(history, read(Path.of(args[2]), card.known()))
                    : forecaster.predict(history);
            print(forecast, card);
        } catch (IOException | IllegalArgumentException error) {
            System.err.println((error instanceof NoSuchFileException ? "No such file: " : "") + error.getMessage());
            System.exit(1);
        }
    }

    private static void print(Forecast forecast, Card card) {
        int low = card.levels().indexOf(0.1);
        int high = card.levels().indexOf(0.9);
        System.out.println("step,series,forecast,q0.1,q0.9");
        for (int series = 0; series < card.series().size(); series++) {
            String name = card.series().get(series);
            if (forecast.fallback()[series]) {
                System.err.println("The main model could not serve " + name + ", so its fallback did.");
            }
            for (int step = 0; step < forecast.median().length; step++) {
                double median = forecast.median()[step][series];
                double[] quantiles = forecast.quantiles()[step][series];
                System.out.printf("%s,%s,%s,%s,%s%n", step + 1, name, median, quantiles[low], quantiles[high]);
            }
        }
    }

    private static double[][] read(Path path, List<String> columns) throws IOException {
        List<List<String>> lines = Files.readString(path).replace("\uFEFF", "").stripTrailing().lines()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        if (lines.isEmpty() || !lines.get(0).containsAll(columns)) {
            throw new IOException(path + " needs the columns " + columns + ".");
        }
        List<String> header = lines.get(0);
        double[][] rows = new double[lines.size() - 1][];
        for (int row = 0; row < rows.length; row++) {
            List<String> cells = lines.get(row + 1);
            try {
                rows[row] = columns.stream()
                        .map(column -> cells.get(header.indexOf(column)))
                        .mapToDouble(cell -> cell.isBlank() ? Double.NaN : Double.parseDouble(cell))
                        .toArray();
            } catch (NumberFormatException | IndexOutOfBoundsException error) {
                throw new IOException("Line %d of %s is not a whole row of numbers.".formatted(row + 2, path), error);
            }
        }
        return rows;
    }
}
