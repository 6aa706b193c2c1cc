"""Postgres's client programs, connected to the warehouse."""

import os

from hallmark.warehouse.connection import Warehouse


def client_environment(warehouse: Warehouse) -> dict[str, str]:
    return warehouse.environment(os.environ) | {
        "PGHOST": warehouse.host,
        "PGPORT": str(warehouse.port),
        "PGUSER": warehouse.user,
        "PGPASSWORD": warehouse.password,
        "PGDATABASE": warehouse.database,
        "PGSSLMODE": warehouse.sslmode,
    }
