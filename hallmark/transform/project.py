"""The dbt project as seen from outside dbt: its environment, and whether it has changed."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hallmark.settings import Settings
from hallmark.warehouse.connection import Warehouse
from ingestion.database import Database

PARSE_CACHE = "partial_parse.msgpack"
_SETTING = re.compile(rb"""env_var\(\s*['"](\w+)""")


def dbt_environment(settings: Settings, warehouse: Warehouse, workspace: str) -> dict[str, str]:
    """Each workspace has its own target and log folders, so concurrent runs share no files."""
    target = target_folder(settings, workspace)
    _borrow_parse_cache(target)
    return warehouse.environment({**os.environ, **settings.values}) | {
        "DBT_PROJECT_DIR": str(settings.dbt_folder),
        "DBT_PROFILES_DIR": str(settings.dbt_folder),
        "DBT_TARGET_PATH": str(target),
        "DBT_LOG_PATH": str(target),
    }


def target_folder(settings: Settings, workspace: str) -> Path:
    return settings.data / "dbt" / workspace


def project_stamp(settings: Settings, db: Database, source: str) -> str:
    """A hash of everything but the input that can change what the source builds."""
    digest = hashlib.sha256()
    for path in _project_files(settings, source):
        content = path.read_bytes()
        digest.update(b"%s\0%s\0" % (bytes(path.relative_to(settings.dbt_folder)), content))
        for name in _SETTING.findall(content):
            if not name.startswith(b"HALLMARK_RUN_"):
                digest.update(repr(settings.values.get(name.decode())).encode())
        if b"published(" in content and path.is_relative_to(settings.dbt_folder / "models"):
            query = """select max(publication_id) as latest, max(rolled_back_at) as undone
                       from ops.publications join ops.changes using (publication_id)
                       where source <> %s"""
            digest.update(repr(db.rows(query, source)).encode())
    return digest.hexdigest()


def _project_files(settings: Settings, source: str) -> Iterator[Path]:
    others = settings.sources.keys() - {source}
    yield settings.dbt_folder / "dbt_project.yml"
    for folder, source_depth in (("macros", None), ("models", 1), ("seeds", 0), ("tests", 0)):
        root = settings.dbt_folder / folder
        for path in sorted(root.rglob("*")):
            parts = path.relative_to(root).parts
            is_others = source_depth is not None and others & set(parts[source_depth:][:1])
            if path.is_file() and not path.name.startswith(".") and not is_others:
                yield path


def _borrow_parse_cache(target: Path) -> None:
    """Every workspace parses the same project, so a new one starts from another's result."""
    target.mkdir(parents=True, exist_ok=True)
    if not (target / PARSE_CACHE).exists():
        with suppress(StopIteration, OSError):
            shutil.copy(next(target.parent.glob(f"*/{PARSE_CACHE}")), target)
