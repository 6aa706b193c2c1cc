"""Compares a mart with its table. Each store totals its own rows, so no table is downloaded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hallmark.mirrors.bigquery.layout import Field, Layout
from hallmark.mirrors.totals import Totals, key_differences, total_differences

Rows = Sequence[Sequence[Any]]
BUCKETS = 4096

# A key's value as the same text in both stores: Postgres's spelling, then BigQuery's.
KEY_TEXTS = {
    "STRING": ("{}", "{}"),
    "NUMERIC": (
        "trim_scale({})::text",
        r"regexp_replace(cast({} as string), r'\.0*$|(\.\d*[1-9])0+$', r'\1')",
    ),
    "DATETIME": (
        "to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')",
        "format_datetime('%Y-%m-%d %H:%M:%E6S', {})",
    ),
    "TIMESTAMP": (
        "(extract(epoch from {}) * 1e6)::bigint::text",
        "cast(unix_micros({}) as string)",
    ),
    "BYTES": ("{}", "to_hex({})"),
} | dict.fromkeys(("INTEGER", "BOOLEAN", "DATE"), ("{}::text", "cast({} as string)"))
KEY_TEXTS["BIGNUMERIC"] = KEY_TEXTS["NUMERIC"]


@dataclass(frozen=True)
class Side:
    """One store's copy of the table, and how to ask for its totals."""

    layout: Layout
    ask: Callable[[str], Rows]
    relation: str
    is_bigquery: bool

    def totals(self) -> tuple[Totals, int]:
        """With a digest of its keys."""
        fields = self.layout.fields
        measures = [f for f in fields if f.type in ("INTEGER", "NUMERIC", "BIGNUMERIC", "FLOAT")]
        floats = [f for f in measures if f.type == "FLOAT"]
        terms = [
            "count(*)",
            f"sum({self._key_hash()})",
            *(f"sum({self._addend(f)})" for f in measures),
            *(f"sum(abs({self._value(f)}))" for f in floats),
        ]
        listed = ", ".join(f"{term} as total_{place}" for place, term in enumerate(terms))
        values = iter(self.ask(f"select {listed} from {self.relation}")[0])
        rows, digest = next(values), int(next(values) or 0)
        sums = {f.name: (float if f in floats else Decimal)(next(values) or 0) for f in measures}
        return Totals(rows, sums, {f.name: next(values) or 0 for f in floats}), digest

    def buckets(self) -> set[tuple[int, int]]:
        bucket = f"mod({self._key_hash()}, {BUCKETS})"
        query = f"select {bucket}, sum({self._key_hash()}) from {self.relation} group by 1"
        return {(int(row[0]), int(row[1])) for row in self.ask(query)}

    def keys_in(self, buckets: list[int]) -> list[str]:
        chosen = f"mod({self._key_hash()}, {BUCKETS}) in ({', '.join(map(str, buckets))})"
        query = f"select {self._key_text()} from {self.relation} where {chosen}"
        return [row[0] for row in self.ask(query)]

    def _value(self, field: Field) -> str:
        return f"`{field.name}`" if self.is_bigquery else field.value

    def _addend(self, field: Field) -> str:
        would_overflow = self.is_bigquery and field.type == "INTEGER"
        return f"numeric '0' + {self._value(field)}" if would_overflow else self._value(field)

    def _key_text(self) -> str:
        parts = [
            "coalesce(" + KEY_TEXTS[f.type][self.is_bigquery].format(self._value(f)) + ", '')"
            for f in self.layout.key
            if f.type in KEY_TEXTS
        ]
        return " || ', ' || ".join(parts) or "''"

    def _key_hash(self) -> str:
        """28 bits, so that the sum of 30 billion fits an integer."""
        if self.is_bigquery:
            return f"cast(concat('0x', substr(to_hex(md5({self._key_text()})), 1, 7)) as int64)"
        return f"('x' || substr(md5({self._key_text()}), 1, 7))::bit(28)::integer"


def table_differences(
    warehouse: Side, mirror: Side, ours: tuple[Totals, int], theirs: tuple[Totals, int]
) -> Iterator[str]:
    name = warehouse.layout.name
    yield from total_differences(name, ours[0], theirs[0])
    if ours[1] != theirs[1] and warehouse.layout.key:
        # Only the keys of a few buckets that differ are fetched, to name one.
        buckets = sorted({bucket for bucket, _ in warehouse.buckets() ^ mirror.buckets()})[:4]
        named = list(key_differences(name, warehouse.keys_in(buckets), mirror.keys_in(buckets)))
        yield from named or [f"{name}: the mirror repeats a key"]
