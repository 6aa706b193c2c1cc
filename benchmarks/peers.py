"""The usual ways to do a run's work, on Hallmark's own models and tests but with no gate."""

import shutil
from pathlib import Path

import yaml

from benchmarks.harness import CHECKOUT, Bench, Measure, peer_python

PACKAGES = ("dbt-core==1.11.17", "dbt-postgres==1.11.0", "dlt[postgres]==1.31.0", "pyarrow==27.0.0")
NO_UNIT_TESTS = "--exclude-resource-type unit_test"
FIVE_PROCESSES = (
    "run -s staging",
    f"test -s staging --indirect-selection cautious {NO_UNIT_TESTS}",
    "run --exclude staging",
    f"test -s intermediate marts {NO_UNIT_TESTS}",
    "docs generate",
)
ONE_BUILD = (f"build {NO_UNIT_TESTS}", "docs generate")


class Peers:
    def __init__(self, bench: Bench, source: str, root: Path = CHECKOUT, warm: bool = True) -> None:
        self._bench, self._source = bench, source
        self.python = peer_python("peers", *PACKAGES)
        self.project = write_plain_project(bench.data / "plain", source, root)
        if warm:  # as a daily run finds dbt's parse cache
            self.dbt("parse")

    def load(self, way: str) -> Measure:
        script = Path(__file__).with_name("peer_loaders.py")
        raw = self._bench.data / "raw" / self._source
        return self._bench.run(self.python, script, way, raw, self._bench.url, f"{self._source}_")

    def dbt(self, *commands: str) -> Measure:
        """Each command in a process of its own."""
        dbt = [self.python.with_name("dbt"), "--quiet"]
        runs = (self._bench.run(*dbt, *each.split(), cwd=self.project) for each in commands)
        return sum(runs, Measure(0))


def write_plain_project(folder: Path, source: str, root: Path = CHECKOUT) -> Path:
    """One source's dbt project, building straight into `marts`."""
    others = {path.name for path in (root / "dbt/models/staging").iterdir()} - {source}
    left_out = shutil.ignore_patterns("gate", "target", "logs", *others)
    shutil.copytree(root / "dbt", folder, ignore=left_out)
    project = yaml.safe_load((folder / "dbt_project.yml").read_text())
    del project["on-run-start"], project["on-run-end"]
    for kind in ("models", "seeds"):
        del project[kind]["hallmark"]["+post-hook"]
    project["models"]["hallmark"]["marts"]["+schema"] = "marts"
    (folder / "dbt_project.yml").write_text(yaml.safe_dump(project))
    return folder
