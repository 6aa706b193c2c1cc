"""The process in which dbt is imported and the project parsed once, for all commands of a run.

It reads a JSON list of dbt arguments from each line of standard input. It answers with a `null`
line for each finished node, and then a line that lists the command's errors.
"""

import gc
import json
import os
import queue
import signal
import sys
import threading
from typing import Any

QUIET = ["--log-level", "none", "--log-level-file", "info", "--no-use-colors"]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides when to stop
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    commands: queue.Queue[list[str]] = queue.Queue()
    threading.Thread(target=_read_commands, args=[commands], daemon=True).start()

    # Importing and parsing make a great many objects and almost no garbage.
    gc.disable()
    from dbt.cli.main import dbtRunner

    parsed = dbtRunner().invoke(["parse", "--no-write-json", *QUIET])
    gc.freeze()
    gc.set_threshold(200_000)
    gc.enable()

    def on_event(event: Any) -> None:
        if event.info.name == "NodeFinished":
            replies.write("null\n")

    manifest: Any = parsed.result
    while True:
        arguments = commands.get()
        outcome = parsed
        if parsed.success:
            outcome = dbtRunner(manifest, [on_event]).invoke([*arguments, *QUIET])
        if outcome.success and arguments[0] == "docs":  # with --no-compile, dbt leaves this out
            manifest.write(f"{os.environ['DBT_TARGET_PATH']}/manifest.json")
        replies.write(json.dumps(_errors(outcome)) + "\n")


def _read_commands(commands: "queue.Queue[list[str]]") -> None:
    for line in sys.stdin:
        commands.put(json.loads(line))
    os._exit(0)  # the run has ended or was killed, and dbt must not outlive it


def _errors(outcome: Any) -> list[str]:
    """Failed tests are left out: the gate's own records describe them better."""
    if outcome.exception:
        return [str(outcome.exception) or repr(outcome.exception)]
    errors = [
        result.message
        for result in getattr(outcome.result, "results", [])
        if result.status == "error"
        and not getattr(result, "node", result).unique_id.startswith("test.")
    ]
    return errors or getattr(outcome.result, "errors", None) or []


if __name__ == "__main__":
    main()
