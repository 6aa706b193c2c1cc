"""What the benchmarks share: a scratch warehouse, the peers' environment, timing and the table."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hallmark.warehouse import embedded
from hallmark.warehouse.connection import Warehouse

CHECKOUT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float = 0  # the peak of the largest process, Postgres apart
    output: str = ""


@dataclass(frozen=True)
class Bench:
    data: Path
    warehouse: Warehouse

    @property
    def environment(self) -> dict[str, str]:
        own = {"HALLMARK_DATA": str(self.data), "HALLMARK_OFFLINE": "1"}
        return self.warehouse.environment(os.environ) | own

    @property
    def url(self) -> str:
        at = self.warehouse
        return f"postgresql://{at.user}:{at.password}@{at.host}:{at.port}/{at.database}"

    def run(self, *command: object, cwd: Path = CHECKOUT, **environment: str) -> Measure:
        started = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed:\n{output}")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Measure(time.perf_counter() - started, kilobytes / 1024, output)

    def hallmark(self, *arguments: object, **environment: str) -> Measure:
        return self.run(BIN / "hallmark", *arguments, **environment)

    def load_only(self, source: str) -> Measure:
        """The load step in a process of its own, start-up included."""
        return self.run(sys.executable, "-m", "benchmarks.load_only", source)

    def empty(self) -> None:
        """An empty warehouse and no docs. dbt's parse cache stays, as it does for the peers."""
        with self.warehouse.connect() as db:
            db.execute("drop schema if exists ops, bronze, staging, marts, marts_build cascade")
        shutil.rmtree(self.data / "docs", ignore_errors=True)
        os.sync()


@contextmanager
def scratch_bench() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Bench(Path(folder), embedded.start(Path(folder)))
        finally:
            embedded.stop(Path(folder))


def peer_python(name: str, *packages: str) -> Path:
    """The Python of an environment that holds these packages, apart from Hallmark's own."""
    folder = CHECKOUT / "data" / "benchmarks" / name
    if not folder.exists():
        subprocess.run([BIN / "uv", "venv", "-q", "--python", sys.executable, folder], check=True)
    python = folder / "bin" / "python"
    install = [BIN / "uv", "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *packages], check=True)
    return python


def compare(ways: dict[str, Callable[[], Measure]], repeats: int) -> dict[str, float]:
    """Print a table, and return the medians. Ways take turns, so a slow spell hits them alike."""
    measures: dict[str, list[Measure]] = {name: [] for name in ways}
    for repeat in range(1, repeats + 1):
        for name, way in ways.items():
            measures[name].append(way())
            print(f"{repeat}/{repeats} {name}: {measures[name][-1].seconds:.2f} s", file=sys.stderr)
    print("| Way | Median | Range | Peak memory |\n|---|---|---|---|")
    medians = {}
    for name, results in measures.items():
        times = [result.seconds for result in results]
        medians[name] = statistics.median(times)
        memory = max(result.megabytes for result in results)
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"| {name} | {medians[name]:.2f} s | {spread} | {memory:.0f} MB |")
    return medians


def print_ratio(medians: dict[str, float], ours: str, peer: str) -> None:
    if ours in medians and peer in medians:
        print(f"{ours} is {medians[peer] / medians[ours]:.2f}x as fast as {peer}")
