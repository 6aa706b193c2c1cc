"""What routing needs from the raw folder: lanes, services, and ports that searoute lacks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ingestion.errors import FileError, HallmarkError
from ingestion.extraction import Extraction
from ingestion.files import Reading, files_of, list_files
from ingestion.ocean.network.ports import Lane, PortDirectory

ENDS = ("origin_unlocode", "dest_unlocode")


def business_lanes(job: Extraction, ports: PortDirectory) -> set[Lane]:
    return {
        (ports.code(origin), ports.code(destination))
        for table in ("bookings", "schedules")
        for origin, destination in distinct_rows(job, table, *ENDS)
        if origin and destination
    }


def scheduled_services(job: Extraction, ports: PortDirectory) -> dict[str, set[Lane]]:
    """The legs of each service. With no service named, a voyage, a ship or a leg stands for it."""
    services = defaultdict(set)
    columns = (*ENDS, "scac", "service", "voyage", "imo", "mmsi")
    for origin, destination, scac, *names in distinct_rows(job, "schedules", *columns):
        if origin and destination:
            leg = ports.code(origin), ports.code(destination)
            name = next(filter(None, names), "-".join(leg))
            services[f"{scac or ''} {name}".strip()].add(leg)
    return services


def distinct_rows(job: Extraction, name: str, *columns: str) -> Iterator[tuple[Any, ...]]:
    """Some columns of a declared table, as text. Judging the other columns is the loader's job."""
    from ingestion.reader import read_batches

    declared = next(table for table in job.source.tables if table.name == name)
    as_text = replace(declared, columns=[replace(c, data_type="text") for c in declared.columns])
    for file in files_of(declared, list_files(job.folder)):
        try:
            for batch in read_batches(Reading(file), as_text):
                present = [column for column in columns if column in batch.rows.column_names]
                for row in batch.rows.group_by(present).aggregate([]).to_pylist():
                    yield tuple(row.get(column) for column in columns)
        except FileError as error:
            raise HallmarkError(f"{file.name}: {error}") from error
