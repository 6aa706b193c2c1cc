"""The canals, straits and capes that a route can pass, and that can be closed."""

from typing import NamedTuple

from ingestion.ocean.network.geometry import Point


class Passage(NamedTuple):
    key: str
    name: str
    kind: str
    position: Point
    # A line across the water, from land to land. A route passes here if it crosses the line, so
    # a port at either mouth (Balboa, Algeciras) stays open to its own side during a closure.
    gate: tuple[Point, ...]
    aliases: tuple[str, ...] = ()


CHOKEPOINTS = (
    Passage("suez", "Suez Canal", "canal", (32.35, 30.7), ((31.0, 30.7), (34.5, 30.7))),
    Passage(
        "panama",
        "Panama Canal",
        "canal",
        (-79.72, 9.11),
        ((-82.5, 8.75), (-80.6, 8.6), (-79.85, 8.98), (-79.5, 9.3), (-78.6, 9.25), (-77.3, 8.0)),
    ),
    Passage(
        "malacca",
        "Strait of Malacca",
        "strait",
        (100.3, 3.5),
        ((99.3, 2.8), (101.4, 4.3)),
    ),
    Passage(
        "gibraltar",
        "Strait of Gibraltar",
        "strait",
        (-5.6, 35.96),
        ((-5.6, 35.0), (-5.6, 37.0)),
    ),
    Passage(
        "bab_el_mandeb",
        "Bab-el-Mandeb",
        "strait",
        (43.4, 12.63),
        ((42.6, 12.2), (44.2, 13.1)),
        ("Bab al-Mandab", "Bab-el-Mandab", "Mandeb"),
    ),
    Passage(
        "hormuz",
        "Strait of Hormuz",
        "strait",
        (56.62, 26.48),
        ((56.1, 24.3), (56.1, 25.5), (56.35, 26.1), (57.3, 27.4)),
        ("Ormuz",),
    ),
    Passage(
        "cape_of_good_hope",
        "Cape of Good Hope",
        "cape",
        (19.9, -35.0),
        ((19.9, -33.0), (19.9, -85.0)),
        ("Cape", "Good Hope", "South Africa"),
    ),
)

# Not chokepoints of the marts. They are named so that a detour shows which way it takes.
OTHER_PASSAGES = (
    Passage("sunda", "Sunda Strait", "strait", (105.8, -5.94), ((105.5, -5.6), (106.2, -6.4))),
    Passage("lombok", "Lombok Strait", "strait", (115.7, -8.8), ((115.15, -8.8), (116.3, -8.8))),
    Passage(
        "magellan",
        "Strait of Magellan",
        "strait",
        (-69.3, -52.4),
        ((-69.3, -51.5), (-69.3, -54.5)),
    ),
    Passage("cape_horn", "Cape Horn", "cape", (-69.3, -55.9), ((-69.3, -54.5), (-69.3, -85.0))),
    Passage("bosporus", "Bosporus", "strait", (29.06, 41.13), ((28.5, 41.2), (29.6, 41.06))),
)

PASSAGES = {passage.key: passage for passage in CHOKEPOINTS + OTHER_PASSAGES}
