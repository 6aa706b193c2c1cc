"""Paths for a container over the scheduled services, changing ships where it must."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import networkx as nx

from ingestion.ocean.network.geometry import METRES_PER_NM, Point
from ingestion.ocean.network.matrix import RouteMatrix
from ingestion.ocean.network.ports import Lane

TRANSSHIPMENT_HOURS = 72  # what a change of ship counts for when paths are ranked
CANDIDATES = 300  # bounds the search, since most paths in a dense network double back


class Ride(NamedTuple):
    """A stay on board one service."""

    service: str
    ports: list[str]
    metres: int
    passages: tuple[str, ...]


def service_paths(
    services: Mapping[str, Collection[Lane]],
    positions: Mapping[str, Point],
    lane: Lane,
    closed_passages: Collection[str],
    closed_ports: Collection[str],
    closed_lanes: Collection[Lane],
    knots: float,
) -> Iterator[list[Ride]]:
    """Quickest first. A leg whose passage is closed sails round it, if there is a way."""
    usable = {code: point for code, point in positions.items() if code not in closed_ports}
    matrix = RouteMatrix(usable, closed_passages)
    sailable = {
        leg: route
        for leg in set(chain(*services.values())) - set(closed_lanes)
        if set(leg) <= usable.keys() and (route := matrix.route(*leg))
    }
    rides: Any = nx.DiGraph()
    for service, legs in sorted(services.items()):
        loop: Any = nx.DiGraph()
        loop.add_weighted_edges_from(
            (*leg, sailable[leg].metres) for leg in sorted(legs) if leg in sailable
        )
        for start, (metres, calls) in nx.all_pairs_dijkstra(loop):
            for end in sorted(calls.keys() - {start}):
                hours = metres[end] / METRES_PER_NM / knots + TRANSSHIPMENT_HOURS
                if not rides.has_edge(start, end) or hours < rides[start][end]["weight"]:
                    passages = chain(*(sailable[leg].passages for leg in pairwise(calls[end])))
                    ride = Ride(service, calls[end], metres[end], tuple(passages))
                    rides.add_edge(start, end, weight=hours, ride=ride)
    if not (set(lane) <= rides.nodes and nx.has_path(rides, *lane)) or lane[0] == lane[1]:
        return
    for changes in islice(nx.shortest_simple_paths(rides, *lane, "weight"), CANDIDATES):
        path = [rides[a][b]["ride"] for a, b in pairwise(changes)]
        calls = [lane[0], *(port for ride in path for port in ride.ports[1:])]
        stays_on_board = any(a.service == b.service for a, b in pairwise(path))
        if len(set(calls)) == len(calls) and not stays_on_board:
            yield path
