"""The `dbt` command, tuned."""

from hallmark.transform.tuning import starting_dbt

with starting_dbt() as cache:
    from dbt.cli.main import cli

try:
    cli(prog_name="dbt")
finally:
    cache.save()
