"""What a file format hands on: rows of text, not yet checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pyarrow as pa


class Reject(NamedTuple):
    line: int
    raw_text: str
    reason: str


class Origins(Protocol):
    """Where each row came from. Clean rows never ask, so a format may work it out lazily."""

    def lines(self) -> Sequence[int]: ...

    def raw_text(self, row: int) -> str: ...


@dataclass
class Records:
    fields: pa.Table  # string columns under their bronze names; an empty value is null
    origins: Origins
    rejects: list[Reject]  # rows that could not even be split into fields
    comma_locale: bool = False  # the layout hints that `1.234` may mean 1234
