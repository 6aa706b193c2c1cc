"""Peak memory of whole process trees, sampled while they work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.2


@dataclass
class Peak:
    megabytes: float = 0


@contextmanager
def watching(*roots: int) -> Iterator[Peak]:
    peak, done = Peak(), threading.Event()

    def sample() -> None:
        while True:
            peak.megabytes = max(peak.megabytes, _megabytes(roots))
            if done.wait(SAMPLE_SECONDS):
                return

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()


def _megabytes(roots: tuple[int, ...]) -> float:
    """Each process's private memory, and once the largest share of what they have in common."""
    private = shared = 0
    for root in roots:
        with suppress(psutil.Error):
            parent = psutil.Process(root)
            for process in (parent, *parent.children(recursive=True)):
                with suppress(psutil.Error):
                    memory = process.memory_info()
                    common = getattr(memory, "shared", 0)  # only Linux tells
                    private, shared = private + memory.rss - common, max(shared, common)
    return (private + shared) / 2**20
