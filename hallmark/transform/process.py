"""A run's dbt process. It starts early, so that its start-up overlaps with the load."""

import json
import re
import subprocess
import sys

from ingestion.errors import HallmarkError, PassingError
from ingestion.progress import Advance

# dbt passes on only the text of a database error.
_PASSING = re.compile(
    "connection to server|server closed the connection|terminating connection|deadlock detected"
    "|connection already closed|No space left on device|has taken over|lock timeout"
)
_REFUSAL = re.compile(r"Hallmark: (.*)")


class DbtProcess:
    def __init__(self, environment: dict[str, str]) -> None:
        self._process = subprocess.Popen(
            # The worker is ended abruptly, which Python would otherwise remark on.
            [sys.executable, "-P", "-Wignore:resource_tracker", "-m", "hallmark.transform.worker"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._begun = 0

    def begin(self, *arguments: str) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(arguments) + "\n")
        self._process.stdin.flush()
        self._begun += 1

    def finish(self, advance: Advance = lambda _: None) -> None:
        """Wait for the commands that were begun, and raise their errors."""
        assert self._process.stdout
        while self._begun:
            if not (line := self._process.stdout.readline()):
                raise PassingError(
                    f"dbt ended unexpectedly (exit {self._process.wait()}). Run again."
                )
            if (errors := json.loads(line)) is None:
                advance(1)
            elif errors:
                raise _as_error("\n".join(errors))
            else:
                self._begun -= 1

    def close(self) -> None:
        with self._process:
            self._process.kill()


def _as_error(message: str) -> HallmarkError:
    if refusal := _REFUSAL.search(message):
        return HallmarkError(refusal[1])
    return (PassingError if _PASSING.search(message) else HallmarkError)(f"dbt: {message}")
