"""Times `hallmark add` and the first run of a generated file, beside dlt and one `dbt build`."""

import shutil
import sys
from pathlib import Path

import click

from benchmarks.harness import BIN, Bench, Measure, compare, print_ratio, scratch_bench
from benchmarks.peers import ONE_BUILD, Peers

GENERATE = """
import sys, numpy as np, pandas as pd, pyarrow as pa, pyarrow.parquet as pq
path, rows, random, writer = sys.argv[1], int(sys.argv[2]), np.random.default_rng(1), None
for start in range(0, rows, 100_000):
    size = min(100_000, rows - start)
    moments = np.datetime64("2024-01-01") + random.integers(3e7, size=size).astype("m8[s]")
    frame = pd.DataFrame({
        "sale_id": start + random.permutation(size),
        "customer": np.char.add("c", random.integers(50_000, size=size).astype(str)),
        "city": random.choice(["São Paulo", "Lyon", "Köln", "Leeds"], size),
        "zip": np.char.zfill(random.integers(99_999, size=size).astype(str), 5),
        "sold_at": moments,
        "quantity": random.integers(1, 9, size),
        "price": random.lognormal(3, 1, size).round(2),
    })
    if path.endswith("csv"):
        frame.to_csv(path, index=False, header=not start, mode="a")
    elif path.endswith("jsonl"):
        frame.to_json(path, orient="records", lines=True, date_format="iso", mode="a")
    else:
        table = pa.Table.from_pandas(frame)
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
writer and writer.close()
"""


def add(bench: Bench, project: Path, file: Path) -> Measure:
    """In a new project, so dbt has no parse cache."""
    bench.empty()
    for folder in (project, bench.data / "dbt"):
        shutil.rmtree(folder, ignore_errors=True)
    bench.hallmark("init", project)
    return bench.run(BIN / "hallmark", "add", "shop", file, cwd=project)


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000, show_default=True)
@click.option("--format", "ending", type=click.Choice(["csv", "jsonl", "parquet"]), default="csv")
@click.option("--peer/--no-peer", default=True, help="The peer reads CSV only.")
@click.option("--repeats", default=5, show_default=True)
def main(rows: int, ending: str, peer: bool, repeats: int):
    with scratch_bench() as bench:
        project, file = bench.data / "project", bench.data / "raw" / "shop" / f"sales.{ending}"
        file.parent.mkdir(parents=True)
        bench.run(sys.executable, "-c", GENERATE, file, rows)

        def add_and_run() -> Measure:
            parts = [add(bench, project, file), bench.run(BIN / "hallmark", "run", cwd=project)]
            click.echo(f"add {parts[0].seconds:.1f} s, {parts[0].megabytes:.0f} MB", err=True)
            click.echo(parts[1].output, err=True)
            return Measure(sum(p.seconds for p in parts), max(p.megabytes for p in parts))

        def dlt_and_dbt() -> Measure:
            bench.empty()
            shutil.rmtree(bench.data / "plain", ignore_errors=True)
            return Peers(bench, "shop", project, warm=False).run("dlt", ONE_BUILD[:1])

        ways = {"hallmark add + run": add_and_run}
        medians = compare(ways | ({"dlt + dbt build": dlt_and_dbt} if peer else {}), repeats)
    print_ratio(medians, "hallmark add + run", "dlt + dbt build")


if __name__ == "__main__":
    main()
