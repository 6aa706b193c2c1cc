"""A table whose file is downloaded again on every run."""

from ingestion import http
from ingestion.declaration import Table
from ingestion.extraction import Extraction


def fetch(job: Extraction, table: Table) -> str | None:
    assert table.url
    target = job.folder / table.files[0]
    fresh = target.with_name(f".{target.name}.new")
    http.download(table.url, fresh)
    return f"downloaded {target.name}" if http.replace_if_different(fresh, target) else None
