"""What a source's extractor and sample generator are given, and how they are found."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ingestion.declaration import Source


@dataclass(frozen=True)
class Extraction:
    source: Source
    folder: Path  # raw/<source>
    settings: Mapping[str, str]  # the environment over `.env`
    offline: bool


def extract(job: Extraction) -> str | None:
    """Bring the source's raw folder up to date, and say what was fetched, if anything."""
    job.folder.mkdir(parents=True, exist_ok=True)
    if not job.source.extractor:  # a source of dropped-in files
        return None
    summary: str | None = pkgutil.resolve_name(job.source.extractor)(job)
    return summary


def write_sample(source: Source, folder: Path) -> None:
    """Generate the source's sample data. The folder appears only once it is whole."""
    assert source.sampler
    unfinished = folder.with_name(f".{folder.name}.part")
    unfinished.mkdir(parents=True, exist_ok=True)
    pkgutil.resolve_name(source.sampler)(unfinished)
    unfinished.replace(folder)
