"""Installs the bookkeeping in `ops`: tables by numbered migration, routines when they differ."""

import hashlib
from pathlib import Path

from ingestion.database import Database
from ingestion.errors import HallmarkError

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
ROUTINES = sorted((Path(__file__).parent / "routines").glob("*.sql"))
OLDEST_POSTGRES = 16


def install_bookkeeping(db: Database) -> None:
    routines = "\n".join(path.read_text(encoding="utf-8") for path in ROUTINES)
    wanted = (len(MIGRATIONS), hashlib.sha256(routines.encode()).hexdigest())
    if _installed(db) == wanted:
        return
    if db.connection.server_version < OLDEST_POSTGRES * 10_000:
        raise HallmarkError(
            f"The warehouse must be Postgres {OLDEST_POSTGRES} or newer. Upgrade it."
        )
    # Taken before the transaction, so that this one sees the tables of an install just before it.
    db.execute("select pg_advisory_lock(hashtext('hallmark install'))")
    with db.transaction():
        version, _ = _installed(db)
        if version > len(MIGRATIONS):
            raise HallmarkError(
                f"The warehouse is in format {version}, and this Hallmark knows formats up to "
                f"{len(MIGRATIONS)}. Upgrade Hallmark."
            )
        for migration in MIGRATIONS[version:]:
            db.execute(migration.read_text(encoding="utf-8"))
        db.execute(routines)
        db.execute("update ops.format set version = %s, routines_hash = %s", *wanted)
    db.execute("select pg_advisory_unlock(hashtext('hallmark install'))")


def _installed(db: Database) -> tuple[int, str]:
    if not db.value("select to_regclass('ops.format')"):
        return 0, ""
    [(version, routines_hash)] = db.rows("select version, routines_hash from ops.format")
    return version, routines_hash
