"""The sample forwarder's own files: carriers, schedules, fleet list, bookings and their events."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ingestion.ocean.sample.priors import lane_weight
from ingestion.ocean.sample.world import (
    CARRIERS,
    SERVICES,
    Call,
    Random,
    Ship,
    World,
    passage,
    timestamps,
)

BOOKINGS_PER_SHIP_DAY = 0.35
SHORTEST_BOOKED_NM = 2500
LINES_OWN_CODES = {"CNSHA": "CNSGH", "USNYC": "USEWR"}  # as one carrier writes them


def carriers(renamed: bool) -> pd.DataFrame:
    names = {carrier.scac: carrier.name for carrier in CARRIERS}
    if renamed:
        names[CARRIERS[-1].scac] += " Group"
    return pd.DataFrame(names.items(), columns=["scac", "carrier_name"])


def schedules(world: World) -> pd.DataFrame:
    rows = [
        {
            "scac": ship.carrier.scac,
            "service": ship.service,
            "voyage": last.voyage,
            "imo": str(ship.imo or ""),
            "mmsi": ship.mmsi,
            "origin_unlocode": _as_written(ship, last.port),
            "dest_unlocode": _as_written(ship, call.port),
            "etd": last.etd,
            "eta": call.eta,
        }
        for ship in world.ships
        for last, call in pairwise(ship.calls)
    ]
    return _dated(pd.DataFrame(rows), "etd", "eta")


def fleet(world: World) -> pd.DataFrame:
    """Every fifth ship was chartered from another carrier shortly before the first day."""
    rows = []
    for number, ship in enumerate(world.ships):
        names = (str(ship.imo or ""), ship.mmsi)
        if number % 5 == 0:
            former = CARRIERS[CARRIERS.index(ship.carrier) - 1]
            rows.append((*names, former.scac, "2020-01-01", "2023-10-31"))
        rows.append((*names, ship.carrier.scac, "2020-01-01" if number % 5 else "2023-11-01", ""))
    return pd.DataFrame(rows, columns=["imo", "mmsi", "scac", "valid_from", "valid_to"])


def bookings_and_events(random: Random, world: World) -> tuple[pd.DataFrame, pd.DataFrame]:
    offers = [
        (ship, origin, destination)
        for ship in world.ships
        for place, origin in enumerate(ship.calls)
        for destination in ship.calls[place + 1 : place + len(SERVICES[ship.service])]
        if origin.arrival < world.hours
        and passage(origin.port, destination.port).nm_along[-1] > SHORTEST_BOOKED_NM
    ]
    weights = np.array([lane_weight(origin.port, to.port) for _, origin, to in offers])
    total = round(BOOKINGS_PER_SHIP_DAY * len(world.ships) * world.hours / 24)
    bookings, events = [], []
    for number, choice in enumerate(random.choice(len(offers), total, p=weights / weights.sum())):
        ship, origin, destination = offers[choice]
        booking_id, is_cancelled = f"SAMPLE-{number + 1:05}", random.random() < 0.04
        box_teu = random.choice([1, 2], 1 + random.poisson(0.7), p=[0.3, 0.7])
        bookings.append(
            {
                "booking_id": booking_id,
                "scac": ship.carrier.scac,
                "origin_unlocode": origin.port,
                "dest_unlocode": destination.port,
                "teu": box_teu.sum(),
                "booked_at": min(origin.eta, origin.arrival) - random.uniform(7, 28) * 24,
                "etd": origin.etd,
                "eta": destination.eta,
                "imo": str(ship.imo or ""),
                "voyage": origin.voyage,
                "status": "cancelled" if is_cancelled else "confirmed",
            }
        )
        for box in range(0 if is_cancelled else len(box_teu)):
            events += [
                (f"XSMU{number:06}{box}", booking_id, kind, hours, port)
                for kind, hours, port in _journey(random, origin, destination)
                if hours < world.hours
            ]
    columns = ["container_id", "booking_id", "event_type", "event_ts", "unlocode"]
    return (
        _dated(pd.DataFrame(bookings), "booked_at", "etd", "eta"),
        _dated(pd.DataFrame(events, columns=columns), "event_ts"),
    )


def _journey(random: Random, origin: Call, destination: Call) -> list[tuple[str, float, str]]:
    """A box is lifted while its ship is at the berth: off in the first half, on in the second."""
    early, late = random.uniform(0.1, 0.45, 2)
    discharged = destination.arrival + early * (destination.departure - destination.arrival)
    return [
        ("gate_in", origin.arrival - random.uniform(24, 120), origin.port),
        ("load", origin.departure - late * (origin.departure - origin.arrival), origin.port),
        ("discharge", discharged, destination.port),
        ("gate_out", discharged + 6 + random.gamma(2, 36), destination.port),
    ]


def _as_written(ship: Ship, port: str) -> str:
    return LINES_OWN_CODES.get(port, port) if ship.carrier is CARRIERS[1] else port


def _dated(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return frame.assign(**{column: timestamps(frame[column]) for column in columns})
