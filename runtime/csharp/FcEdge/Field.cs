using System.Text;

namespace FcEdge;

/// <summary>A field of a protobuf message: its number and its bytes.</summary>
internal readonly record struct Field(long Number, ArraySegment<byte> Value)
{
    /// <summary>Splits a message. Throws <see cref="EndOfStreamException"/> unless it is a whole one.</summary>
    public static List<Field> Split(ArraySegment<byte> message)
    {
        var fields = new List<Field>();
        for (var place = 0; place < message.Count;)
        {
            var (tag, start) = Varint(message, place);
            (var size, start) = (tag & 7) switch
            {
                0 => (Varint(message, start).End - start, start),
                1 => (8, start),
                2 => Varint(message, start),
                5 => (4, start),
                _ => throw new EndOfStreamException(),
            };
            if (size < 0 || size > message.Count - start || tag is < 8 or >= 1L << 32)
                throw new EndOfStreamException();
            fields.Add(new Field(tag >> 3, message.Slice(start, (int)size)));
            place = start + (int)size;
        }
        return fields;
    }

    /// <summary>The text of the field with this number within this one, or "".</summary>
    public string Text(int inner) =>
        Encoding.UTF8.GetString(Split(Value).Find(field => field.Number == inner).Value.AsSpan());

    private static (long Value, int End) Varint(ArraySegment<byte> message, int place)
    {
        long value = 0;
        for (var shift = 0; shift < 70 && place < message.Count; shift += 7)
        {
            value |= (message[place] & 127L) << shift;
            if (message[place++] < 128)
                return (value, place);
        }
        throw new EndOfStreamException();
    }
}
