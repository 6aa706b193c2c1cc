"""A source as its dbt sources file declares it. The loader's part lies under `config.meta`."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml

from ingestion.errors import HallmarkError

SourceName = Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9_]{0,29}$")]
Identifier = Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9_]{0,62}$")]
Percentage = Annotated[str, msgspec.Meta(pattern=r"^\d+(\.\d+)?%$")]
DataType = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^(text|integer|bigint|numeric(\(\d+, ?\d+\))?|double precision"
        r"|boolean|date|timestamp|timestamptz)$"
    ),
]
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]


class _Declared(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A misspelt setting is an error, not a silent default."""


class Column(_Declared, kw_only=True):
    name: Identifier
    data_type: DataType = "text"
    aliases: list[str] = []
    optional: bool = False
    digits: Annotated[int, msgspec.Meta(ge=1, le=30)] | None = None


class Table(_Declared, kw_only=True):
    name: Identifier
    identifier: Identifier
    columns: Annotated[list[Column], msgspec.Meta(min_length=1)]
    files: Annotated[list[str], msgspec.Meta(min_length=1)]
    key: list[str] = []
    mode: Literal["replace", "by_file"] = "replace"
    optional: bool = False
    tolerance: Annotated[int, msgspec.Meta(ge=0)] | Percentage = 0
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if unknown := set(self.key) - {column.name for column in self.columns}:
            raise ValueError(f"the key names {', '.join(sorted(unknown))}, which is not a column")

    def tolerated_rejects(self, rows_read: int) -> int:
        if isinstance(self.tolerance, int):
            return self.tolerance
        return int(rows_read * float(self.tolerance.rstrip("%")) / 100)

    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


class Source(_Declared, kw_only=True):
    name: SourceName
    tables: Annotated[list[Table], msgspec.Meta(min_length=1)]
    declared_in: str
    extractor: str | None = None
    sampler: str | None = None
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        for table in self.tables:
            if table.identifier != f"{self.name}_{table.name}":
                raise ValueError(f"{table.name} needs `identifier: {self.name}_{table.name}`")


def read_sources(dbt_folder: Path) -> dict[str, Source]:
    """Every source that is declared under `models/`, by name."""
    sources = {}
    for path in sorted((dbt_folder / "models").rglob("*.y*ml")):
        text = path.read_text(encoding="utf-8-sig")
        if "\nsources:" not in f"\n{text}":
            continue
        try:
            for entry in yaml.load(text, yaml.CSafeLoader)["sources"]:
                if entry.get("schema") != "bronze":
                    raise ValueError(f"source {entry.get('name')} needs `schema: bronze`")
                source = msgspec.convert(_flatten_source(entry, path), Source)
                if source.name in sources:
                    raise ValueError(f"source {source.name} is declared twice")
                sources[source.name] = source
        except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
            cause = " ".join(str(error).split())
            raise HallmarkError(f"{path}: {cause}. See docs/sources.md for the format.") from error
    return sources


def _flatten_source(entry: dict[str, Any], path: Path) -> dict[str, Any]:
    tables = [
        _flatten(table, "name", "identifier")
        | {"columns": [_flatten(c, "name", "data_type") for c in table.get("columns", [])]}
        for table in entry.get("tables", [])
    ]
    return _flatten(entry, "name") | {"tables": tables, "declared_in": str(path)}


def _flatten(entry: dict[str, Any], *dbt_keys: str) -> dict[str, Any]:
    meta: dict[str, Any] = entry.get("config", {}).get("meta", {})
    return meta | {key: entry[key] for key in dbt_keys if key in entry}
