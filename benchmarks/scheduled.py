"""Times `olist_elt` from trigger to green, beside the same models in seven plain tasks."""

import re
import shlex
import shutil
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from benchmarks.harness import BIN, CHECKOUT, Bench, Measure, compare, print_ratio, scratch_bench
from benchmarks.peers import FIVE_PROCESSES, Peers
from hallmark.warehouse import embedded
from tests.scheduling.airflow_api import Airflow
from tests.scheduling.checkout import free_port

PLAIN_DAG = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("warm_up"):
    BashOperator(task_id="nothing", bash_command="true")
with DAG("plain"):
    chain(*(BashOperator(task_id=f"t{{n}}", bash_command=c) for n, c in enumerate({commands!r})))
"""
OURS, PLAIN, STOCK = "olist_elt", "seven tasks", "seven tasks, stock scheduler"


def write_project(bench: Bench) -> Path:
    project, peers = bench.data / "project", Peers(bench, "olist")
    for folder in ("dags", "dbt"):
        shutil.copytree(CHECKOUT / folder, project / folder)
    raw, loader = bench.data / "raw/olist", CHECKOUT / "benchmarks/peer_loaders.py"
    dbt = ["env", "-C", peers.project, peers.python.with_name("dbt"), "--quiet"]
    commands = [
        ["ls", raw],
        [peers.python, loader, "copy", raw, bench.url, "olist_"],
        *([*dbt, *command.split()] for command in FIVE_PROCESSES),
    ]
    lines = [shlex.join(map(str, command)) for command in commands]
    (project / "dags/plain.py").write_text(PLAIN_DAG.format(commands=lines))
    return project


def trigger_to_green(bench: Bench, airflow: Airflow, dag_id: str, empty: bool = True) -> Measure:
    if empty:
        bench.empty()
    run = airflow.trigger(dag_id).finish()
    tasks = sorted(run.tasks().items(), key=lambda task: task[1]["start_date"])
    click.echo(", ".join(f"{name} {task['duration']:.1f}" for name, task in tasks), err=True)
    queued, ended = (datetime.fromisoformat(run.details()[at]) for at in ("queued_at", "end_date"))
    return Measure((ended - queued).total_seconds())


@click.command(help=__doc__)
@click.argument("archive", type=click.Path(exists=True, dir_okay=False))
@click.option("--only", multiple=True, help="Time only the ways of these names.")
@click.option("--repeats", default=3, show_default=True)
def main(archive: str, only: list[str], repeats: int) -> None:
    medians = {}
    with scratch_bench() as bench:
        shutil.unpack_archive(archive, bench.data / "raw/olist")
        hallmark = partial(bench.run, BIN / "hallmark", cwd=write_project(bench))
        hallmark("dbt", "parse")  # a daily run finds dbt's parse cache warm
        tuned = {
            OURS: ["olist_elt"],
            "olist_elt unchanged": ["olist_elt", False],
            PLAIN: ["plain"],
        }
        stock = {"AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "1"}
        for settings, ways in (({}, tuned), (stock, {STOCK: ["plain"]})):
            if not (ways := {name: ways[name] for name in ways if name in (only or ways)}):
                continue
            settings |= {"AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False"}
            try:
                printed = hallmark("up", AIRFLOW_PORT=str(free_port()), **settings).output
                airflow = Airflow(*re.search(r"(http\S+) .*password (\S+)\)", printed).groups())
                airflow.trigger("warm_up").finish()  # the API server is slow on its first task
                timed = partial(trigger_to_green, bench, airflow)
                medians |= compare({name: partial(timed, *ways[name]) for name in ways}, repeats)
                parse_seconds = airflow.dag("olist_elt")["last_parse_duration"]
                print(f"The DAG file parses in {parse_seconds:.2f} s")
            finally:
                hallmark("down")
            embedded.start(bench.data)  # `down` stops it too
    for peer in (PLAIN, STOCK):
        print_ratio(medians, OURS, peer)


if __name__ == "__main__":
    main()
