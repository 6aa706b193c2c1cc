"""The usual Python ways to load an AIS day and to find its stops. Runs in the peers' environment.

Prints the seconds that the work took, without start-up and imports.
"""

import io
import sys
import time
from datetime import timedelta

import pandas as pd


def cargo_rows(path: str) -> pd.DataFrame:
    rows = pd.read_csv(path)
    rows.columns = [name.lower().replace("_", "") for name in rows.columns]
    return rows[rows["vesseltype"].between(70, 79)]


def load(path: str, url: str) -> float:
    import psycopg2

    started = time.perf_counter()
    rows = cargo_rows(path)
    columns = ", ".join(f'"{name}" text' for name in rows.columns)
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(f"drop table if exists pandas_ais; create table pandas_ais ({columns})")
        text = io.StringIO(rows.to_csv(index=False, header=False))
        cursor.copy_expert("copy pandas_ais from stdin (format csv)", text)
    return time.perf_counter() - started


def stops(path: str) -> float:
    import movingpandas

    rows = cargo_rows(path).rename(columns={"longitude": "lon", "latitude": "lat"})
    rows = rows[["mmsi", "lon", "lat"]].assign(time=pd.to_datetime(rows["basedatetime"]))
    started = time.perf_counter()
    tracks = movingpandas.TrajectoryCollection(rows, "mmsi", t="time", x="lon", y="lat")
    detector = movingpandas.TrajectoryStopDetector(tracks)
    found = detector.get_stop_time_ranges(max_diameter=700, min_duration=timedelta(hours=1))
    print(f"{len(found)} stops")
    return time.perf_counter() - started


if __name__ == "__main__":
    print({"load": load, "stops": stops}[sys.argv[1]](*sys.argv[2:]))
