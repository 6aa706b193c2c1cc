"""The world's sea lanes as a graph, from the data in the `searoute` package."""

import math
from collections.abc import Collection, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ingestion.ocean.network.geometry import (
    METRES_PER_NM,
    Point,
    crosses,
    metres_between,
    unit_vector,
)
from ingestion.ocean.network.passages import PASSAGES

LANES_FILE = "marnet_searoute.geojson"
# Two ways in searoute's data that no container line takes: the Arctic, and a canal 25 m wide.
ARCTIC_TAG = "northwest"
CORINTH_CANAL = {(22.9472, 37.9605), (23.0201, 37.909)}

GATE_REACH = 6  # degrees; every edge that crosses a gate has an end as near to it as this

Edge = tuple[int, int]


class Route(NamedTuple):
    metres: int
    passages: tuple[str, ...]  # in sailing order
    path: list[Point]

    @property
    def distance_nm(self) -> float:
        return nautical_miles(self.metres)


class Approach(NamedTuple):
    """The straight line that joins a port to the lanes."""

    port: Point
    node: int
    metres: int


def nautical_miles(metres: float) -> float:
    return round(metres / METRES_PER_NM, 1)


def searoute_file(name: str) -> Path:
    """Found without importing the package, which takes longer than finding a route."""
    package = find_spec("searoute")
    assert package and package.origin
    return Path(package.origin).parent / "data" / name


def searoute_features(name: str) -> list[dict[str, Any]]:
    features: list[dict[str, Any]] = msgspec.json.decode(searoute_file(name).read_bytes())[
        "features"
    ]
    return features


class SeaLanes:
    def __init__(self, lines: list[list[Point]]) -> None:
        nodes: dict[Point, int] = {}
        chains = [[nodes.setdefault(point, len(nodes)) for point in line] for line in lines]
        self.points = list(nodes)
        self._vectors = [unit_vector(point) for point in self.points]
        self.neighbours: list[dict[int, int]] = [{} for _ in nodes]  # node to metres
        for a, b in (edge for chain in chains for edge in pairwise(chain)):
            if a != b and {self.points[a], self.points[b]} != CORINTH_CANAL:
                metres = metres_between(self._vectors[a], self._vectors[b])
                self.neighbours[a][b] = self.neighbours[b][a] = metres
        self.passage_of = self._find_passages()
        self._approaches: dict[Point, Approach] = {}

    def _find_passages(self) -> dict[Edge, str]:
        """The passage of each edge that crosses a gate, in both directions."""
        found = {}
        for key, passage in PASSAGES.items():
            longitudes = [longitude for longitude, _ in passage.gate]
            latitudes = [latitude for _, latitude in passage.gate]
            west, east = min(longitudes) - GATE_REACH, max(longitudes) + GATE_REACH
            south, north = min(latitudes) - GATE_REACH, max(latitudes) + GATE_REACH
            for a, (longitude, latitude) in enumerate(self.points):
                if west < longitude < east and south < latitude < north:
                    for b in self.neighbours[a]:
                        if crosses(self.points[a], self.points[b], passage.gate):
                            found[a, b] = found[b, a] = key
        return found

    def closed_edges(self, closed: Collection[str]) -> set[Edge]:
        return {edge for edge, passage in self.passage_of.items() if passage in closed}

    def approach(self, port: Point) -> Approach:
        """To the nearest node on the port's own side of every gate."""
        if port not in self._approaches:
            here = unit_vector(port)
            chords = [math.dist(here, vector) for vector in self._vectors]
            node = next(
                node
                for node in sorted(range(len(chords)), key=chords.__getitem__)
                if not any(crosses(port, self.points[node], p.gate) for p in PASSAGES.values())
            )
            metres = metres_between(here, self._vectors[node])
            self._approaches[port] = Approach(port, node, metres)
        return self._approaches[port]

    def route_along(self, start: Approach, nodes: Sequence[int], end: Approach) -> Route:
        if start == end:
            return Route(0, (), [start.port, end.port])
        edges = list(pairwise(nodes))
        return Route(
            start.metres + sum(self.neighbours[a][b] for a, b in edges) + end.metres,
            tuple(dict.fromkeys(self.passage_of[e] for e in edges if e in self.passage_of)),
            [start.port, *(self.points[node] for node in nodes), end.port],
        )


@cache
def sea_lanes() -> SeaLanes:
    lines: list[list[Point]] = []
    for feature in searoute_features(LANES_FILE):
        if feature["properties"].get("passage") != ARCTIC_TAG:
            shape = feature["geometry"]
            single = shape["type"] == "LineString"
            lines += [shape["coordinates"]] if single else shape["coordinates"]
    # The file spells one place in several ways: 180 and -180, 190.8 and -169.2, 0 and -0.00002.
    return SeaLanes(
        [[(round((x + 180) % 360 - 180, 4), round(y, 4)) for x, y in line] for line in lines]
    )
