"""Stops a real command at a chosen point, and checks how it ends."""

import os
import time
from contextlib import contextmanager


def wait_for(condition, process=None, seconds=120):
    """`process` must not end first."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process is None or process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline, "Gave up waiting"
        time.sleep(0.02)
    return result


@contextmanager
def locked(project, table):
    """Keeps writers out of a table. Yields a function that says whether one is waiting."""
    with project.warehouse.connect() as db:
        db.execute(f"begin; lock table {table} in share mode")
        query = "select count(*) from pg_locks where relation = %s::regclass and not granted"
        yield lambda: db.value(query, table)


@contextmanager
def stalled(project, table, *arguments, **how):
    """Start a command, and keep it waiting for a table."""
    with locked(project, table) as is_waiting:
        process = project.start(*arguments, **how)
        wait_for(is_waiting, process)
        yield process


def check_try_again(process, output=None):
    """It ended on a plain error, with the exit code that makes a scheduler retry."""
    output = output or process.communicate(timeout=120)[0]
    assert process.returncode == os.EX_TEMPFAIL, output
    assert output.count("Error: ") == 1, output
    assert "Traceback" not in output, output
    return output.partition("Error: ")[2]
