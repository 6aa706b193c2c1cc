"""One seeded, invented world of ships, schedules and bookings. Every row is marked synthetic."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ingestion.ocean.sample import business, positions, priors
from ingestion.ocean.sample.world import World, make_world


def write(folder: Path, ships: int = 30, days: int = 120, seed: int = 1) -> World:
    """The same arguments give the same bytes. The result is what was planted."""
    random = np.random.default_rng(seed)
    world = make_world(random, ships, days)
    bookings, events = business.bookings_and_events(random, world)
    frames = {
        **positions.monthly_files(random, world),
        "ports/carriers_2023-01-01.csv": business.carriers(renamed=False),
        "ports/carriers_2024-03-01.csv": business.carriers(renamed=True),
        "priors/lsci.csv": priors.lsci(),
        "priors/lpi.csv": priors.lpi(),
        "priors/comtrade.json": priors.comtrade(),
        "business/schedules.csv": business.schedules(world),
        "business/fleet.csv": business.fleet(world),
        "business/bookings.csv": bookings,
        "business/container_events.jsonl": events,
    }
    for name, frame in frames.items():
        _save(frame.assign(is_synthetic=True), folder / name)
    return world


def _save(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso", date_unit="s")
    elif path.suffix == ".json":
        path.write_text(json.dumps({"data": frame.to_dict("records")}))
    else:
        frame.to_csv(path, index=False, lineterminator="\n")
