"""The one streaming reader: a file in any format to checked rows of text, and rejects."""

import importlib
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ingestion.declaration import Table
from ingestion.files import InputFile, Reading
from ingestion.reader.checks import Batch, check
from ingestion.reader.records import Piece, Records
from ingestion.reader.spelling import Spelling, survey

# The module in this package whose `read` handles each ending. Any other is delimited text.
FORMATS = {
    ".json": "json_records",
    ".jsonl": "json_records",
    ".ndjson": "json_records",
    ".parquet": "parquet",
    ".geoparquet": "parquet",
}
THREADS = min(4, os.cpu_count() or 1)

T = TypeVar("T")


def read_batches(
    reading: Reading, table: Table, spellings: dict[str, Spelling] | None = None
) -> Iterator[Batch]:
    """Most files are in the standard spelling, so the first try skips the survey's extra pass."""
    return _map_records(reading, table, lambda records: check(records, table, spellings))


def survey_spellings(file: InputFile, table: Table) -> dict[str, Spelling]:
    return survey(_map_records(Reading(file), table, lambda records: records), table)


def _map_records(reading: Reading, table: Table, work: Callable[[Records], T]) -> Iterator[T]:
    """Results in file order, worked out a few pieces ahead. That bound keeps memory flat."""
    module = FORMATS.get(reading.file.plain_name.suffix, "delimited")
    pieces: Iterator[Piece] = importlib.import_module(f"{__name__}.{module}").read(reading, table)
    ahead: deque[Future[T]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for piece in pieces:
            ahead.append(pool.submit(lambda parse: work(parse()), piece))
            if len(ahead) > 2 * THREADS:
                yield ahead.popleft().result()
        for result in ahead:
            yield result.result()
