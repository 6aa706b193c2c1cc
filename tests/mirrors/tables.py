"""Publishes a query as a mart of `shop` with the gate's own routine, where dbt adds only time."""

import json

from tests.support.shop import add_shop


def bare_shop(make_project):
    project = make_project(name="mirrored_tables")
    add_shop(project)
    return project


def publish(project, name, query, key=(), **spec):
    spec = {"name": name, "key": key, "indexes": [], "description": "", "descriptions": {}} | spec
    with project.warehouse.connect() as db:
        db.execute(f"create temp table built as {query}")
        db.execute("select ops.make_mart_equal('shop', 'built', %s, null, null)", json.dumps(spec))
