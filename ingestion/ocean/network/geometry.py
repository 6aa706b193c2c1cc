"""Points and lines on the globe. A point is (longitude, latitude), in degrees."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

Point = tuple[float, float]
Vector = tuple[float, float, float]

EARTH_RADIUS_METRES = 6_371_009
METRES_PER_NM = 1852


def unit_vector(point: Point) -> Vector:
    longitude, latitude = math.radians(point[0]), math.radians(point[1])
    radius = math.cos(latitude)
    return radius * math.cos(longitude), radius * math.sin(longitude), math.sin(latitude)


def metres_between(a: Vector, b: Vector) -> int:
    """The great-circle distance. Whole metres add up to the same total in any order."""
    return round(2 * EARTH_RADIUS_METRES * math.asin(math.dist(a, b) / 2))


def crosses(a: Point, b: Point, line: Sequence[Point]) -> bool:
    """Whether a and b lie on opposite sides of a line that is far from the date line."""
    if abs(a[0] - b[0]) > 180:
        return False
    crossings = sum(
        _is_left(a, c, d) != _is_left(b, c, d) and _is_left(c, a, b) != _is_left(d, a, b)
        for c, d in pairwise(line)
    )
    return crossings % 2 == 1


def _is_left(point: Point, start: Point, end: Point) -> bool:
    east, north = end[0] - start[0], end[1] - start[1]
    return east * (point[1] - start[1]) > north * (point[0] - start[0])


def unwrapped(path: Sequence[Point]) -> list[Point]:
    """The path with longitudes that run on past 180 at the date line, and so never jump."""
    points = [path[0]]
    for longitude, latitude in path[1:]:
        turns = round((points[-1][0] - longitude) / 360)
        points.append((longitude + 360 * turns, latitude))
    return points


def geojson(path: Sequence[Point]) -> dict[str, Any]:
    """The path to about a kilometre, cut at the date line as RFC 7946 asks."""
    points = [(round(longitude, 2), round(latitude, 2)) for longitude, latitude in path]
    parts = [[points[0]]]
    for a, b in pairwise(points):
        if abs(b[0] - a[0]) > 180:
            edge = math.copysign(180, a[0])
            span = b[0] + 2 * edge - a[0]
            latitude = round(a[1] + (b[1] - a[1]) * (edge - a[0]) / span, 2) if span else a[1]
            if a != (edge, latitude):
                parts[-1].append((edge, latitude))
            parts.append([(-edge, latitude)])
        if b != parts[-1][-1]:
            parts[-1].append(b)
    lines = [part for part in parts if len(part) > 1] or [[points[0], points[0]]]
    return {"type": "MultiLineString", "coordinates": lines}
