namespace FcEdge;

/// <summary>The columns of a history, and those of them that are forecast and that are known ahead.</summary>
/// <param name="Labels">The graph's input of that name; empty for the card's own columns</param>
internal sealed record Columns(
    IReadOnlyList<string> All, IReadOnlyList<string> Series, IReadOnlyList<string> Known, long[] Labels)
{
    public static Columns Of(Card card) => new(card.Columns, card.Series, card.Known, []);
}

/// <summary>A model's ONNX graph: arrays in, arrays out. docs/model-file.md describes them.</summary>
internal sealed class Graph(ModelFile file) : IDisposable
{
    private static readonly string[] Outputs = ["forecast", "quantiles", "baseline", "fallback"];

    private readonly Session _session = new(file.Bytes);
    private readonly Card _card = file.Card;
    private readonly string[] _wanted = file.Card.Format > 1 ? [.. Outputs, "mean"] : Outputs;

    /// <summary>Runs a batch of histories of one length.</summary>
    /// <param name="time">Wall-clock seconds, for a batch of one history within the context</param>
    public Dictionary<string, double[]> Run(
        Columns columns, double[][][] histories, int horizon, double[][][]? futures, long[]? time = null)
    {
        var inputs = new Dictionary<string, Tensor>
        {
            ["history"] = LastRows(histories, _card.Context, "history", columns.All),
            ["horizon"] = Tensor.Vector(new long[] { horizon }),
        };
        if (futures is not null && columns.Known.Count > 0)
            inputs["future"] = LastRows(futures, horizon, "future", columns.Known);
        if (time is not null && _card.Format > 1)
            inputs["time"] = new Tensor(time, 1, time.Length);
        if (columns.Labels.Length > 0)
            inputs["labels"] = Tensor.Vector(columns.Labels);
        return _session.Run(inputs, _wanted);
    }

    /// <summary>The first <paramref name="steps"/> steps of the forecast for one item of a batch.</summary>
    public Forecast Forecast(Dictionary<string, double[]> outputs, Columns columns, int item, int steps)
    {
        var (series, levels) = (columns.Series.Count, _card.Levels.Count);
        var first = item * (outputs["forecast"].Length / outputs["fallback"].Length);
        return new Forecast(
            Rows(outputs["forecast"], first, steps, series),
            [.. Rows(outputs["quantiles"], first * series, steps * series, levels).Chunk(series)],
            Rows(outputs["baseline"], first, steps, series),
            Array.ConvertAll(Rows(outputs["fallback"], item, 1, series)[0], flag => flag != 0))
        {
            Mean = outputs.TryGetValue("mean", out var mean) ? Rows(mean, first, steps, series) : null,
            Series = columns.Series,
            Levels = _card.Levels,
        };
    }

    public void Dispose() => _session.Dispose();

    private static double[][] Rows(double[] flat, int first, int count, int width)
    {
        var rows = new double[count][];
        for (var row = 0; row < count; row++)
            rows[row] = flat.AsSpan((first + row) * width, width).ToArray();
        return rows;
    }

    private static Tensor LastRows(double[][][] batch, int limit, string name, IReadOnlyList<string> columns)
    {
        var (rows, width) = (batch[0].Length, columns.Count);
        var kept = Math.Min(rows, limit);
        var values = new double[checked(batch.Length * kept * width)];
        var place = 0;
        foreach (var table in batch)
        {
            for (var row = rows - kept; row < rows; row++, place += width)
            {
                if (table[row].Length != width)
                    throw new ArgumentException(
                        $"Row {row} of the {name} has {table[row].Length} values; its columns are {columns.Listed()}.");
                for (var column = 0; column < width; column++) // Quicker than CopyTo for a few columns.
                    values[place + column] = table[row][column];
            }
        }
        return new Tensor(values, batch.Length, kept, width);
    }
}
