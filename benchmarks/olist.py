"""Times Olist's load and whole run beside the peers."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from benchmarks.harness import Measure, compare, print_ratio, scratch_bench
from benchmarks.peers import FIVE_PROCESSES, ONE_BUILD, Peers

RATIOS = [
    ("hallmark load", "dlt load"),
    ("hallmark load", "yardstick dlt-load"),
    ("hallmark run", "yardstick dlt"),
    ("hallmark run", "dlt + dbt"),
    ("hallmark run", "COPY + five dbt"),
    ("hallmark unchanged", "yardstick classic"),
    ("hallmark unchanged", "COPY + five dbt"),
]
a_file = click.Path(exists=True, dir_okay=False, path_type=Path, resolve_path=True)


@click.command(help=__doc__)
@click.option("--archive", type=a_file, help="Kaggle's archive.zip. Default: generated data.")
@click.option("--orders", default=100_000, show_default=True, help="The size of generated data.")
@click.option("--yardstick", type=a_file, help="Also time this script: SCRIPT WAY FOLDER URL.")
@click.option("--only", multiple=True, help="Time only the ways whose names hold this.")
@click.option("--repeats", default=5, show_default=True)
def main(archive: Path | None, orders: int, yardstick: Path | None, only: list[str], repeats: int):
    with scratch_bench() as bench:
        raw = bench.data / "raw" / "olist"
        if archive:
            shutil.unpack_archive(archive, raw)
        else:
            raw.mkdir(parents=True)
            # In a process of its own, whose memory no later measurement inherits.
            code = f"import ingestion.olist.sample as s; s.write(s.Path({str(raw)!r}), {orders}, 7)"
            bench.run(sys.executable, "-c", code)
        peers = Peers(bench, "olist")
        bench.hallmark("run", "olist")

        def from_empty(way: Callable[..., Measure], *arguments: object) -> Callable[[], Measure]:
            return lambda: bench.empty() or way(*arguments)

        def by_yardstick(way: str) -> Measure:
            measure = bench.run(peers.python, yardstick, way, raw, bench.url)
            return replace(measure, seconds=float(measure.output.split()[-1]))

        def whole_run() -> Measure:
            measure = bench.hallmark("run", "olist")
            click.echo(measure.output, err=True)
            return measure

        ways = {
            "hallmark run": from_empty(whole_run),
            "hallmark unchanged": partial(bench.hallmark, "run", "olist"),
            "hallmark load": from_empty(bench.load_only, "olist"),
            "dlt load": from_empty(peers.run, "dlt"),
            "COPY load": from_empty(peers.run, "copy"),
            "dlt + dbt": from_empty(peers.run, "dlt", ONE_BUILD),
            "COPY + five dbt": from_empty(peers.run, "copy", FIVE_PROCESSES),
        }
        for way in ("dlt-load", "dlt", "classic") if yardstick else ():
            ways[f"yardstick {way}"] = from_empty(by_yardstick, way)
        chosen = {name: way for name, way in ways.items() if any(o in name for o in only or [""])}
        medians = compare(chosen, repeats)
    for ours, peer in RATIOS:
        print_ratio(medians, ours, peer)


if __name__ == "__main__":
    main()
