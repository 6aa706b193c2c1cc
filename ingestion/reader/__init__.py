"""The one streaming reader: a file in any format to checked rows of text, and rejects."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ingestion.declaration import Table
from ingestion.errors import FileError
from ingestion.files import InputFile, Reading
from ingestion.reader.records import Records, Reject
from ingestion.reader.spelling import Spelling, declared_spellings, survey
from ingestion.reader.values import AmbiguousValueError, standardise

# The module in this package whose `read` handles each ending. Any other is delimited text.
FORMATS: dict[str, str] = {}


@dataclass
class Batch:
    rows: pa.Table
    rejects: list[Reject]
    filtered: int = 0


class NeedsSurveyError(Exception):
    """The file is not in the standard spelling. Read it again with `survey_spellings`."""


def read_batches(
    reading: Reading, table: Table, spellings: dict[str, Spelling] | None = None
) -> Iterator[Batch]:
    """Most files are in the standard spelling, so the first try skips the survey's extra pass."""
    for records in _records(reading, table):
        try:
            yield _check(records, table, spellings or declared_spellings(table))
        except AmbiguousValueError as error:
            if spellings is None:
                raise NeedsSurveyError from None
            line = records.origins.lines()[error.row]
            raise FileError(f"line {line}: {error} on table {table.name}.") from None


def survey_spellings(file: InputFile, table: Table) -> dict[str, Spelling]:
    return survey(_records(Reading(file), table), table)


def _records(reading: Reading, table: Table) -> Iterator[Records]:
    module = FORMATS.get(reading.file.plain_name.suffix, "delimited")
    yield from importlib.import_module(f"{__name__}.{module}").read(reading, table)


def _check(records: Records, table: Table, spellings: dict[str, Spelling]) -> Batch:
    rows = records.fields
    faults: dict[int, str] = {}
    for column in table.columns:
        if (position := rows.schema.get_field_index(column.name)) < 0:
            continue
        values, unreadable = standardise(
            rows[position], column, spellings[column.name], records.comma_locale
        )
        rows = rows.set_column(position, column.name, values)
        faults = unreadable | faults
        if column.name in table.key and values.null_count:
            for row in pc.indices_nonzero(values.is_null()).to_pylist():
                faults.setdefault(row, f"{column.name} is empty, and it is part of the key")

    rejects = list(records.rejects)
    if table.mode == "by_file" and rows.num_rows:
        rows = rows.append_column("_line", pa.array(records.origins.lines(), pa.int64()))
    if faults:
        lines = records.origins.lines()
        rejects += [Reject(lines[r], records.origins.raw_text(r), why) for r, why in faults.items()]
        rows = rows.filter([row not in faults for row in range(rows.num_rows)])
    return Batch(rows, sorted(rejects))
