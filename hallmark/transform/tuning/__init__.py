"""Takes fixed costs out of a dbt process. What dbt builds and tests is the same without it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from hallmark.transform.tuning.connections import reuse_connections
from hallmark.transform.tuning.generated_code import CodeCache


@contextmanager
def starting_dbt() -> Iterator[CodeCache]:
    """Import dbt inside this, and save the cache once dbt has worked."""
    reuse_connections()
    gc.disable()  # importing and parsing make a great many objects and almost no garbage
    yield CodeCache.installed()
    gc.freeze()
    gc.set_threshold(200_000)
    gc.enable()
