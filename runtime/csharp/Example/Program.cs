// Forecasts from a plain CSV file: a header, a row for every period, no quotes, and empty cells for gaps.
using System.Globalization;
using FcEdge;

if (args.Length is < 2 or > 3)
{
    Console.Error.WriteLine("Usage: Example MODEL.onnx HISTORY.csv [FUTURE.csv]");
    return 2;
}
try
{
    using var forecaster = Forecaster.Load(args[0]);
    var history = Read(args[1], forecaster.Card.Columns);
    var forecast = args.Length == 3
        ? forecaster.Predict(history, Read(args[2], forecaster.Card.Known))
        : forecaster.Predict(history);
    Print(forecast, forecaster.Card);
    return 0;
}
catch (Exception error) when (
    error is IOException or InvalidDataException or ArgumentException or UnauthorizedAccessException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

static void Print(Forecast forecast, Card card)
{
    var (low, high) = (card.Levels.ToList().IndexOf(0.1), card.Levels.ToList().IndexOf(0.9));
    Console.WriteLine("step,series,forecast,q0.1,q0.9");
    for (var series = 0; series < card.Series.Count; series++)
    {
        if (forecast.Fallback[series])
            Console.Error.WriteLine($"The main model could not serve {card.Series[series]}, so its fallback did.");
        for (var step = 0; step < forecast.Median.Length; step++)
        {
            var (median, quantiles) = (forecast.Median[step][series], forecast.Quantiles[step][series]);
            Console.WriteLine($"{step + 1},{card.Series[series]},{median},{quantiles[low]},{quantiles[high]}");
        }
    }
}

static double[][] Read(string path, IReadOnlyList<string> columns)
{
    var lines = File.ReadAllText(path).ReplaceLineEndings("\n").TrimEnd().Split('\n');
    var places = columns.Select(column => Array.IndexOf(lines[0].Split(','), column)).ToArray();
    if (places.Contains(-1))
        throw new InvalidDataException($"{path} needs the columns [{string.Join(", ", columns)}].");
    return [.. lines.Skip(1).Select((line, row) =>
    {
        try
        {
            var cells = line.Split(',');
            return Array.ConvertAll(places, place => Number(cells[place]));
        }
        catch (Exception error) when (error is FormatException or IndexOutOfRangeException)
        {
            throw new InvalidDataException($"Line {row + 2} of {path} is not a whole row of numbers.", error);
        }
    })];
}

static double Number(string cell) =>
    string.IsNullOrWhiteSpace(cell) ? double.NaN : double.Parse(cell, CultureInfo.InvariantCulture);
