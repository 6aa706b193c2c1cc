"""Where the project is, and its settings: the environment over `.env`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dotenv import dotenv_values

from ingestion.declaration import Source, read_sources
from ingestion.errors import HallmarkError


@dataclass(frozen=True)
class Settings:
    project: Path
    values: Mapping[str, str]
    demo: bool = False

    @classmethod
    def load(cls, demo: bool = False) -> "Settings":
        project = _find_project()
        # No interpolation: a `$` in a password is part of it.
        saved = dotenv_values(project / ".env", encoding="utf-8-sig", interpolate=False)
        values = {name: value for name, value in (saved | os.environ).items() if value}
        return cls(project, values, demo or cls(project, values).flag("HALLMARK_DEMO"))

    @property
    def dbt_folder(self) -> Path:
        return self.project / "dbt"

    @property
    def data_root(self) -> Path:
        return (
            self.project / Path(self.values.get("HALLMARK_DATA", "data")).expanduser()
        ).resolve()

    @property
    def data(self) -> Path:
        """The demo has a folder and a database of its own, so sample rows never meet real ones."""
        return self.data_root / "demo" if self.demo else self.data_root

    @property
    def offline(self) -> bool:
        return self.demo or self.flag("HALLMARK_OFFLINE")

    @property
    def command(self) -> str:
        """How the user addresses this warehouse, for hints."""
        return "hallmark --demo" if self.demo else "hallmark"

    def flag(self, name: str) -> bool:
        value = self.values.get(name, "0").strip().lower()
        if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
            raise HallmarkError(f"{name} is {value!r}. Set it to 1 or 0.")
        return value in ("1", "true", "yes", "on")

    def raw_folder(self, source: Source) -> Path:
        return self.data / "raw" / source.name

    @cached_property
    def sources(self) -> dict[str, Source]:
        sources = read_sources(self.dbt_folder, self.values)
        return {name: s for name, s in sources.items() if s.sampler or not self.demo}

    def source(self, name: str) -> Source:
        if name not in self.sources:
            raise HallmarkError(
                f"There is no source {name!r}. Choose from: {', '.join(self.sources)}."
            )
        return self.sources[name]


def _find_project() -> Path:
    checkout = Path(__file__).resolve().parents[1]
    for folder in (Path.cwd(), *Path.cwd().parents, checkout):
        if (folder / "dbt" / "macros" / "gate").is_dir():
            return folder
    raise HallmarkError("There is no Hallmark project in this folder or above it. Change to one.")
