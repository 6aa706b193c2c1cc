"""Lets dbt use its connections again.

dbt-postgres logs in afresh for every model and test, and each new server process has to read the
catalogs and map the shared buffers before it does any work.
"""

from queue import Empty, SimpleQueue
from typing import Any

import psycopg2
from psycopg2.extensions import connection

_idle: dict[str, SimpleQueue["_ReturningConnection"]] = {}


class _ReturningConnection(connection):
    home: SimpleQueue["_ReturningConnection"]

    def close(self) -> None:
        try:
            self.reset()  # `discard all`: the next node sees nothing of this one's session
        except psycopg2.Error:
            super().close()
        else:
            self.home.put(self)


def reuse_connections() -> None:
    """From now on, in this process, a closed connection answers the next call to connect."""
    connect_anew = psycopg2.connect

    def connect(**parameters: Any) -> Any:
        home = _idle.setdefault(repr(parameters), SimpleQueue())
        try:
            return home.get_nowait()
        except Empty:
            made = connect_anew(connection_factory=_ReturningConnection, **parameters)
            made.home = home
            return made

    psycopg2.connect = connect  # type: ignore[assignment]
