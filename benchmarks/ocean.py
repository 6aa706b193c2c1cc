"""Times the ocean source. DAY is a whole day of NOAA's AIS, as a .csv.zst file."""

import json
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

import click

from benchmarks.harness import Bench, Measure, compare, peer_python, print_ratio, scratch_bench
from hallmark.warehouse import embedded

PANDAS = ("pandas", "psycopg2-binary", "zstandard")
STOP_MODELS = [f"int_ocean__{name}" for name in ("ais_reports", "ship_days", "stretches", "stops")]

a_day = click.argument("day", type=click.Path(exists=True, path_type=Path, resolve_path=True))
repeats = partial(click.option, "--repeats", show_default=True)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--ships", default=30, show_default=True)
@repeats(default=3)
def generated(ships: int, repeats: int) -> None:
    """Raw files to published marts, on a generated world of 120 days."""
    with scratch_bench() as bench:
        bench.write_sample("ocean", ships)
        _run(bench)  # a daily run finds dbt's parse cache warm
        ways = {
            "hallmark run": lambda: bench.empty() or _run(bench),
            "hallmark run, unchanged": partial(_run, bench),
        }
        compare(ways, repeats)


@main.command()
@a_day
@repeats(default=3)
def load(day: Path, repeats: int) -> None:
    """The load, and raw file to published marts, beside pandas' load alone."""
    python = peer_python("pandas", *PANDAS)
    with scratch_bench() as bench:
        shutil.copy(day, _ais(bench))
        bench.hallmark("run", "ocean")  # a daily run finds dbt's parse cache warm
        ways = {
            "pandas load": partial(_peer, bench, python, "load", day, bench.url),
            "hallmark load": lambda: bench.empty() or bench.load_only("ocean"),
            "hallmark run": lambda: bench.empty() or _run(bench),
            "hallmark unchanged": partial(_run, bench),
        }
        medians = compare(ways, repeats)
    print_ratio(medians, "hallmark load", "pandas load")
    print(f"hallmark run takes {medians['hallmark run'] / medians['pandas load']:.2f}x pandas load")


@main.command()
@a_day
@click.option("--days", default=30, show_default=True)
@click.option("--history", type=Path, help="A folder in which to keep those days for next time.")
@repeats(default=3)
def growth(day: Path, days: int, history: Path | None, repeats: int) -> None:
    """Adding a day to one, and to many. Each day is a copy of the given one under a new date."""
    with ExitStack() as stack:
        small = stack.enter_context(scratch_bench())
        if history:
            large = Bench(history.resolve(), embedded.start(history.resolve()))
            stack.callback(embedded.stop, history.resolve())
        else:
            large = stack.enter_context(scratch_bench())
        for offset in range(len(list(_ais(large).glob("*.zst"))), days):
            _apart(_write_day, day, _ais(large), offset, cargo_only=True)
        _run(large)
        later = count(len(list(_ais(large).glob("*.zst"))))

        def add_to_one() -> Measure:
            small.empty()
            shutil.rmtree(_ais(small))
            _apart(_write_day, day, _ais(small), 0, cargo_only=True)
            _run(small)
            return add(small, 1)

        def add(bench: Bench, offset: int) -> Measure:
            _apart(_write_day, day, _ais(bench), offset, cargo_only=False)
            return _run(bench)

        ways = {"to one": add_to_one, f"to {days}": lambda: add(large, next(later))}
        to_one, to_many = compare(ways, repeats).values()
    print(f"Adding a day to {days} takes {to_many / to_one:.2f}x as long as adding it to one")


@main.command()
@a_day
@click.option("--every", default=1, show_default=True, help="Take only every nth ship.")
@repeats(default=1)
def stops(day: Path, every: int, repeats: int) -> None:
    """Stop detection on the day's cargo ships, beside MovingPandas. Neither counts start-up."""
    python = peer_python("movingpandas", "movingpandas", "zstandard")
    with scratch_bench() as bench:
        _apart(_write_day, day, _ais(bench), 0, cargo_only=True, every=every)
        _run(bench)

        def in_dbt() -> Measure:
            bench.hallmark("dbt", "run", "--full-refresh", "--select", *STOP_MODELS)
            (report,) = bench.data.glob("dbt/*/run_results.json")
            results = json.loads(report.read_text())["results"]
            return Measure(sum(result["execution_time"] for result in results))

        (tracks,) = _ais(bench).glob("*.zst")
        ways = {"MovingPandas": partial(_peer, bench, python, "stops", tracks), "dbt": in_dbt}
        print_ratio(compare(ways, repeats), "dbt", "MovingPandas")


def _ais(bench: Bench) -> Path:
    folder = bench.data / "raw" / "ocean" / "ais"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _run(bench: Bench) -> Measure:
    return bench.shown("run", "ocean")


def _peer(bench: Bench, python: Path, *arguments: object) -> Measure:
    measure = bench.run(python, Path(__file__).with_name("ocean_peers.py"), *arguments)
    return replace(measure, seconds=float(measure.output.split()[-1]))


def _apart(work: Callable[..., None], *arguments: object, **options: object) -> None:
    """In a process of its own, whose memory no later measurement inherits."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments, **options).result()


def _write_day(day: Path, folder: Path, offset: int, cargo_only: bool, every: int = 1) -> None:
    import pyarrow as pa

    with pa.input_stream(day) as stream:
        text = stream.read()
    if cargo_only:
        text = _cargo(text, every)
    old = re.search(rb"\d{4}-\d\d-\d\d", text)[0]
    new = date.fromisoformat(old.decode()) + timedelta(offset)
    with pa.output_stream(folder / f"ais-{new}.csv.zst") as stream:
        stream.write(text.replace(old, new.isoformat().encode()))


def _cargo(text: bytes, every: int) -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    names = text[: text.index(b"\n")].decode().strip().split(",")
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    rows = csv.read_csv(pa.BufferReader(text), convert_options=as_text)
    kind = next(name for name in names if name.lower().replace("_", "") == "vesseltype")
    rows = rows.filter(pc.match_substring_regex(rows[kind], r"^7\d"))
    ships = rows[names[0]]
    output = pa.BufferOutputStream()
    chosen = rows.filter(pc.is_in(ships, ships.unique()[::every]))
    csv.write_csv(chosen, output, csv.WriteOptions(quoting_style="none"))
    return output.getvalue().to_pybytes()


if __name__ == "__main__":
    main()
