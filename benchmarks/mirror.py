"""Times the mirroring of Olist to the BigQuery emulator, beside pandas."""

import shutil
import sys
from functools import partial
from pathlib import Path

import click

from benchmarks.harness import Bench, Measure, compare, print_ratio, scratch_bench
from tests.mirrors import emulator

PANDAS = "pandas"
SEND, VERIFIED = "hallmark mirror --no-verify", "hallmark mirror"


@click.command(help=__doc__)
@click.option(
    "--archive",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Kaggle's archive.zip. Default: generated data.",
)
@click.option("--orders", default=100_000, show_default=True, help="The size of generated data.")
@click.option("--repeats", default=5, show_default=True)
def main(archive: Path | None, orders: int, repeats: int):
    emulator.install()
    with scratch_bench() as bench:
        raw = bench.data / "raw" / "olist"
        raw.mkdir(parents=True)
        if archive:
            shutil.copy(archive, raw)
        else:
            code = f"import ingestion.olist.sample as s; s.write(s.Path({str(raw)!r}), {orders}, 7)"
            bench.run(sys.executable, "-c", code)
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
