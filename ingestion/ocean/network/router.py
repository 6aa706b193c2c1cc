"""The shortest sea route between two points, and the next-best ones."""

import heapq
from collections.abc import Collection, Iterator

from ingestion.ocean.network.geometry import Point
from ingestion.ocean.network.graph import Edge, Route, SeaLanes, sea_lanes
from ingestion.ocean.network.passages import CHOKEPOINTS, PASSAGES


def route(origin: Point, destination: Point, closed: Collection[str] = ()) -> Route | None:
    """None if the closed passages leave no way. For many routes at once, see `matrix`."""
    lanes = sea_lanes()
    start, end = lanes.approach(origin), lanes.approach(destination)
    nodes = _shortest_path(lanes, start.node, end.node, lanes.closed_edges(closed))
    return lanes.route_along(start, nodes, end) if nodes else None


def ranked_routes(origin: Point, destination: Point, closed: Collection[str]) -> Iterator[Route]:
    """The shortest route first, then each that is shortest once some chokepoints are left out.

    The k shortest paths would all be the first one with a buoy passed on the other side.
    """
    tried: set[frozenset[str]] = set()
    waiting: list[tuple[Route, list[str]]] = []
    seen: set[tuple[str, ...]] = set()
    closures = [frozenset(closed)]
    while True:
        for closure in set(closures) - tried:
            tried.add(closure)
            if found := route(origin, destination, closure):
                heapq.heappush(waiting, (found, sorted(closure)))
        if not waiting:
            return
        best, left_out = heapq.heappop(waiting)
        way = tuple(key for key in best.passages if PASSAGES[key] in CHOKEPOINTS)
        if way not in seen:
            seen.add(way)
            yield best
        closures = [frozenset([*left_out, chokepoint]) for chokepoint in way]


def _shortest_path(lanes: SeaLanes, start: int, end: int, closed: set[Edge]) -> list[int] | None:
    """Dijkstra's search, which ends long before SciPy or NetworkX would have been imported."""
    came_from: dict[int, int] = {}
    frontier = [(0, start, start)]
    while frontier and end not in came_from:
        sailed, node, previous = heapq.heappop(frontier)
        if node not in came_from:
            came_from[node] = previous
            for neighbour, metres in lanes.neighbours[node].items():
                if neighbour not in came_from and (node, neighbour) not in closed:
                    heapq.heappush(frontier, (sailed + metres, neighbour, node))
    if end not in came_from:
        return None
    nodes = [end]
    while nodes[-1] != start:
        nodes.append(came_from[nodes[-1]])
    return nodes[::-1]
