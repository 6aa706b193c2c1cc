"""Routes among many ports at once, with one SciPy search for each origin."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from ingestion.ocean.network.geometry import Point
from ingestion.ocean.network.graph import Route, sea_lanes
from ingestion.ocean.network.passages import PASSAGES

BITS = {key: 1 << position for position, key in enumerate(PASSAGES)}


class RouteMatrix:
    """The shortest routes from each origin (by default, each port) to each port."""

    def __init__(
        self,
        ports: Mapping[str, Point],
        closed: Collection[str] = (),
        origins: Collection[str] | None = None,
    ) -> None:
        self._lanes = sea_lanes()
        self._approaches = {code: self._lanes.approach(point) for code, point in ports.items()}
        self._rows = {code: row for row, code in enumerate(ports if origins is None else origins)}
        self._metres, self._came_from = dijkstra(
            _adjacency(frozenset(closed)),
            indices=[self._approaches[code].node for code in self._rows],
            return_predecessors=True,
        )

    def route(self, origin: str, destination: str) -> Route | None:
        start, end = self._approaches[origin], self._approaches[destination]
        came_from = self._came_from[self._rows[origin]].item
        nodes = [end.node]
        while nodes[-1] != start.node:
            if (previous := came_from(nodes[-1])) < 0:
                return None
            nodes.append(previous)
        return self._lanes.route_along(start, nodes[::-1], end)

    def distances(self) -> dict[tuple[str, str], tuple[int, tuple[str, ...]]]:
        """The metres and passages of each pair of different ports that has a route."""
        nodes = np.array([approach.node for approach in self._approaches.values()], int)
        metres, bits = self._metres[:, nodes].tolist(), self._passage_bits(nodes).tolist()
        found = {}
        for origin, row in self._rows.items():
            start = self._approaches[origin]
            for column, (destination, end) in enumerate(self._approaches.items()):
                if origin != destination and metres[row][column] < np.inf:
                    total = start.metres + int(metres[row][column]) + end.metres
                    passages = _passages(bits[row][column])
                    found[origin, destination] = (0 if start == end else total, passages)
        return found

    def _passage_bits(self, destinations: np.ndarray) -> np.ndarray:
        """Walks all routes back to their origins in step, and collects the gates they cross."""
        crossed = np.zeros(self._came_from.shape, np.int32)
        for (a, b), passage in self._lanes.passage_of.items():
            crossed[self._came_from[:, b] == a, b] = BITS[passage]
        rows = np.arange(len(self._rows))[:, None]
        here = np.tile(destinations, (len(rows), 1))
        bits = np.zeros(here.shape, np.int32)
        while ((previous := self._came_from[rows, here]) >= 0).any():
            bits |= crossed[rows, here]
            here = np.where(previous >= 0, previous, here)
        return bits


def seas(ports: Mapping[str, Point], closed: Collection[str]) -> dict[str, int]:
    """A number for each port. Two ports have a route between them if theirs are equal."""
    _, labels = connected_components(_adjacency(frozenset(closed)))
    return {code: int(labels[sea_lanes().approach(point).node]) for code, point in ports.items()}


@cache
def _passages(bits: int) -> tuple[str, ...]:
    return tuple(key for key, bit in BITS.items() if bits & bit)


@cache
def _edges() -> np.ndarray:
    neighbours = sea_lanes().neighbours
    return np.array([(a, b, m) for a, near in enumerate(neighbours) for b, m in near.items()]).T


def _adjacency(closed: frozenset[str]) -> csr_array:
    a, b, metres = _edges()
    size = len(sea_lanes().points)
    is_open = ~np.isin(a * size + b, [x * size + y for x, y in sea_lanes().closed_edges(closed)])
    return csr_array((metres[is_open].astype(float), (a[is_open], b[is_open])), (size, size))
