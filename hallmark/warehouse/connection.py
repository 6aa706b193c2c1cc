"""How to reach one database, from Python and from the tools that Hallmark starts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import psycopg2
import psycopg2.errors
from psycopg2 import sql

from ingestion.database import Database
from ingestion.errors import HallmarkError, PassingError

# Compiling a plan costs more than it saves on queries that run once.
SESSION_OPTIONS = "-c timezone=UTC -c datestyle=ISO -c jit=off -c work_mem=64MB"


@dataclass(frozen=True)
class Warehouse:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    database: str
    sslmode: str = "prefer"

    def connect(self) -> Database:
        try:
            return Database(
                host=self.host,
                port=self.port,
                user=self.user,
                password=self.password,
                dbname=self.database,
                sslmode=self.sslmode,
                options=SESSION_OPTIONS,
                client_encoding="UTF8",
                application_name="hallmark",
                connect_timeout=10,
            )
        except psycopg2.OperationalError as error:
            cause = str(error).splitlines()[0].rpartition("failed: ")[2].strip()
            raise PassingError(
                f"Cannot connect to database {self.database} at {self.host}:{self.port} ({cause}). "
                "Check that it is up, and the WAREHOUSE_* settings."
            ) from error

    def sibling(self, name: str) -> "Warehouse":
        """Another database on the same server, created if need be."""
        with self.connect() as db, suppress(psycopg2.errors.DuplicateDatabase):
            if not db.value("select 1 from pg_database where datname = %s", name):
                try:
                    db.execute(sql.SQL("create database {}").format(sql.Identifier(name)))
                except psycopg2.errors.InsufficientPrivilege as error:
                    raise HallmarkError(
                        f"{self.user} may not create the database {name}. "
                        f"Ask for it to be created with {self.user} as its owner."
                    ) from error
        return replace(self, database=name)

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """`base` with this database's settings, and with no other server's PG* variables."""
        return without_pg_variables(base) | {
            "WAREHOUSE_HOST": self.host,
            "WAREHOUSE_PORT": str(self.port),
            "WAREHOUSE_USER": self.user,
            "WAREHOUSE_PASSWORD": self.password,
            "WAREHOUSE_DB": self.database,
            "WAREHOUSE_SSLMODE": self.sslmode,
            "PGOPTIONS": SESSION_OPTIONS,
        }


def without_pg_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not name.startswith("PG")}


@contextmanager
def plain_database_errors() -> Iterator[None]:
    """Turn Postgres's errors, and the refusals of the routines in `ops`, into the user's errors."""
    try:
        yield
    except psycopg2.Error as error:
        message = error.diag.message_primary or str(error).strip().splitlines()[0]
        if error.pgcode == "HM001":
            raise HallmarkError(message) from error
        if error.pgcode == "HM002":
            raise PassingError(message) from error
        if isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError):
            raise PassingError(
                f"The warehouse failed: {message}. Check it, and run again."
            ) from error
        raise HallmarkError(
            f"The warehouse refused a command: {message}. --debug shows where."
        ) from error
