"""CSV and its relatives, as people really save them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ingestion.declaration import Table
from ingestion.files import Reading
from ingestion.reader.layout import Layout, find_layout
from ingestion.reader.quoting import Grammar, Run, raw_text
from ingestion.reader.records import Records, Reject
from ingestion.reader.text import utf8_blocks


def read(reading: Reading, table: Table) -> Iterator[Records]:
    with reading.open() as stream:
        blocks = utf8_blocks(stream, table.encoding)
        start = next(blocks) + next(blocks, b"")
        layout = find_layout(start, table)
        grammar = Grammar(layout.separator)
        for run in grammar.runs(
            chain([start[layout.header_end :]], blocks), layout.header_line + 1
        ):
            if isinstance(run, Reject):
                yield Records(pa.table({}), _Origins(Run(run.line, b""), grammar), [run])
            else:
                yield _parse(run, layout, grammar)


class _Origins:
    def __init__(self, run: Run, grammar: Grammar) -> None:
        self._run, self._grammar = run, grammar
        self.unparsed: set[int] = set()  # the records that gave no row
        self.dropped: set[int] = set()  # the rows that were then taken out

    @cached_property
    def records(self) -> list[Run]:
        return self._grammar.records(self._run)

    @cached_property
    def parsed(self) -> list[Run]:
        return [record for i, record in enumerate(self.records) if i not in self.unparsed]

    @cached_property
    def _kept(self) -> list[Run]:
        return [record for i, record in enumerate(self.parsed) if i not in self.dropped]

    def lines(self) -> Sequence[int]:
        return [record.first_line for record in self._kept]

    def raw_text(self, row: int) -> str:
        return raw_text(self._kept[row].text)


def _parse(run: Run, layout: Layout, grammar: Grammar) -> Records:
    origins = _Origins(run, grammar)
    rejects = []

    def refuse(record: Run, reason: str) -> None:
        rejects.append(Reject(record.first_line, raw_text(record.text), reason))

    def on_wrong_width(row: csv.InvalidRow) -> str:
        origins.unparsed.add(row.number - 1)
        if row.text.strip(f' \t"{layout.separator}'):
            reason = f"it has {row.actual_columns} fields where {row.expected_columns} are expected"
            refuse(origins.records[row.number - 1], reason)
        return "skip"

    fields = csv.read_csv(
        pa.py_buffer(run.text),
        csv.ReadOptions(column_names=layout.names, use_threads=False, block_size=len(run.text) + 1),
        csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,  # so that rows keep in step with records
            invalid_row_handler=on_wrong_width,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(layout.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    if layout.padded:
        fields = pa.table([_trimmed(column) for column in fields.columns], layout.names)

    origins.dropped = _empty_rows(fields) | _repeated_headers(fields, layout)
    faults = dict.fromkeys(_rows_with_nul(fields, run), "it holds a NUL byte")
    while not layout.headings[fields.num_columns - 1]:
        stray = pc.match_substring_regex(fields.columns[-1], r"\S")
        faults |= dict.fromkeys(_rows(stray), "it has more fields than the header")
        fields = fields.remove_column(fields.num_columns - 1)
    for row in faults.keys() - origins.dropped:
        refuse(origins.parsed[row], faults[row])
        origins.dropped.add(row)

    if layout.has_row_numbers:
        fields = fields.remove_column(0)
    if origins.dropped:
        fields = fields.filter([row not in origins.dropped for row in range(fields.num_rows)])
    return Records(fields, origins, rejects, comma_locale=layout.separator == ";")


def _rows(mask: pa.ChunkedArray) -> set[int]:
    return set(pc.indices_nonzero(mask.combine_chunks()).to_pylist())


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _empty_rows(fields: pa.Table) -> set[int]:
    if any(column.null_count == 0 for column in fields.columns):
        return set()
    return set.intersection(*(_rows(column.is_null()) for column in fields.columns))


def _repeated_headers(fields: pa.Table, layout: Layout) -> set[int]:
    """The header lines in the middle of exports that were pasted together."""
    named = [(h.strip(), c) for h, c in zip(layout.headings, fields.columns, strict=True) if h]
    heading, column = named[0]
    # Each pasted file may bring its own byte-order mark, which keeps its quotes in the value.
    suspects = _rows(pc.match_substring(column, heading)) if len(named) > 1 else set()
    return {
        row for row in suspects if all((c[row].as_py() or "").strip() == h for h, c in named[1:])
    }


def _rows_with_nul(fields: pa.Table, run: Run) -> set[int]:
    if b"\0" not in run.text:
        return set()
    return set.union(*(_rows(pc.match_substring(column, "\0")) for column in fields.columns))
