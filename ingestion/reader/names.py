"""Matches a file's column names to the declared ones, and names the rest for bronze."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from ingestion.declaration import Table
from ingestion.errors import FileError

MAX_COLUMNS = 1000
MAX_NAME_BYTES = 63
POSTGRES_OWN_COLUMNS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}


def column_name(heading: str) -> str:
    """`Preço (R$)` becomes `preco_r`."""
    letters = unicodedata.normalize("NFKD", heading).casefold()
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f]", "", letters)))
    if len(name.encode()) > MAX_NAME_BYTES - 5:  # room is left for a repeat's number
        start = name.encode()[: MAX_NAME_BYTES - 14].decode(errors="ignore")
        return f"{start}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return name


def declared_names(table: Table) -> dict[str, str]:
    """The declared column for each `match_key`."""
    return {
        match_key(spelling): column.name
        for column in table.columns
        for spelling in (column.name, *column.aliases)
    }


def match_key(heading: str) -> str:
    return column_name(heading).replace("_", "")


def bronze_names(headings: Sequence[str], table: Table) -> list[str]:
    """A distinct bronze name for each heading. A declared column may be there only once."""
    if len(headings) > MAX_COLUMNS:
        raise FileError(f"it has {len(headings):,} columns, and the limit is {MAX_COLUMNS:,}.")
    declared = declared_names(table)
    taken = POSTGRES_OWN_COLUMNS | set(declared.values())
    names: list[str] = []
    for position, heading in enumerate(headings, 1):
        if name := declared.get(match_key(heading)):
            if name in names:
                raise FileError(f"it has the column {name} twice. Remove or rename one of them.")
        else:
            name = stem = column_name(heading) or f"column_{position}"
            repeat = 1
            while name in taken:
                repeat += 1
                name = f"{stem}_{repeat}"
            taken.add(name)
        names.append(name)
    return names


def kept_names(names: Sequence[str], table: Table) -> list[str]:
    declared = {column.name for column in table.columns}
    return [n for n in dict.fromkeys(names) if n in declared or table.other_columns == "keep"]


def require_columns(names: Sequence[str], table: Table) -> None:
    if missing := [c.name for c in table.columns if not c.optional and c.name not in names]:
        raise FileError(
            f"missing column {', '.join(missing)}. "
            f"Add it to the file, or change table {table.name} in the source's declaration."
        )
