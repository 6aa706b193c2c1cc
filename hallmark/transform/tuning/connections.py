"""Lets dbt use its connections again.

dbt-postgres logs in afresh for every model and test, and each new server process has to read the
catalogs and map the shared buffers before it does any work.
"""

from collections import defaultdict
from typing import Any

import psycopg2
from psycopg2.extensions import connection


class _ReturningConnection(connection):
    idle: set["_ReturningConnection"]

    def close(self) -> None:
        try:
            self.reset()  # `discard all`: the next node sees nothing of this one's session
        except psycopg2.Error:
            super().close()
        else:
            self.idle.add(self)


def reuse_connections() -> None:
    """From now on, in this process, a closed connection answers the next call to connect."""
    connect_anew = psycopg2.connect
    idle_by_login: dict[str, set[_ReturningConnection]] = defaultdict(set)

    def connect(**parameters: Any) -> Any:
        idle = idle_by_login[repr(parameters)]
        try:
            return idle.pop()
        except KeyError:
            made = connect_anew(connection_factory=_ReturningConnection, **parameters)
            made.idle = idle
            return made

    psycopg2.connect = connect  # type: ignore[assignment]
