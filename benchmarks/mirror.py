"""Times the mirroring of Olist to the BigQuery emulator, beside pandas."""

import sys
from functools import partial
from pathlib import Path

import click

from benchmarks.harness import Bench, Measure, compare, print_ratio, repeats_option, scratch_bench
from benchmarks.olist import Days, archive_option, orders_option
from tests.mirrors import emulator

PANDAS = "pandas"
SEND, VERIFIED = "hallmark mirror --no-verify", "hallmark mirror"


@click.command(help=__doc__)
@archive_option
@orders_option
@repeats_option
def main(archive: Path | None, orders: int, repeats: int):
    emulator.install()
    with scratch_bench() as bench:
        Days(bench, archive, orders)
        bench.hallmark("run", "olist")
        time_mirrors(bench, repeats)


def time_mirrors(bench: Bench, repeats: int) -> None:
    with emulator.running() as url:
        settings = {
            "BIGQUERY_PROJECT": emulator.PROJECT,
            "BIGQUERY_DATASET": "bench",
            "BIGQUERY_ENDPOINT": url,
        }
        mirror = partial(bench.hallmark, "mirror", "olist", "--to", "bigquery", **settings)

        def from_empty(way, *arguments: object) -> Measure:
            emulator.client(url).delete_dataset("bench", delete_contents=True, not_found_ok=True)
            return way(*arguments)

        def unchanged(*flags: str) -> Measure:
            measure = mirror(*flags)
            assert "nothing to send" in measure.output, measure.output
            return measure

        pandas = partial(bench.run, sys.executable, "-m", "benchmarks.mirror_pandas", **settings)
        medians = compare(
            {
                PANDAS: partial(from_empty, pandas, bench.url),
                SEND: partial(from_empty, mirror, "--no-verify"),
                VERIFIED: partial(from_empty, mirror),
                f"{SEND}, unchanged": partial(unchanged, "--no-verify"),
                f"{VERIFIED}, unchanged": unchanged,
            },
            repeats,
        )
    print_ratio(medians, SEND, PANDAS)
    print_ratio(medians, VERIFIED, PANDAS)


if __name__ == "__main__":
    main()
