"""A stream between two pipes."""

import json
from itertools import islice
from typing import Any, TextIO

from fc_runtime.stream.lines import LineReader
from fc_runtime.stream.live import Stream

CHUNK = 2**16


def serve(stream: Stream, source: Any, sink: TextIO) -> None:
    """Answer each line of the buffered binary `source` with a line of JSON, until it ends.

    Lines that have arrived together are forecast together, but none waits for another.
    """
    lines, data = LineReader(stream.reader), None
    while data != b"":
        data = source.read1(CHUNK)
        records = lines.feed(data)
        while answers := stream.push_many(islice(records, stream.batch)):
            sink.write("".join(json.dumps(answer, allow_nan=False) + "\n" for answer in answers))
            sink.flush()
