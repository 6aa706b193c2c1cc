"""Cards and filters in the shapes that Metabase's API takes."""

import json
import uuid
from typing import Any

import msgspec

from hallmark.dashboards.definition import Card, Dashboard, Filter
from hallmark.dashboards.queries import MOST_ROWS, Result

FILTER_PREFIX = "hallmark_"  # tells these filters from those that users add
FILTER_TYPES = {"text": "string/=", "number": "number/=", "date": "date/single"}
DISPLAYS = {"number": "scalar", "routes": "map"}

# Metabase draws no lines on a map, so a route shows as its waypoints.
WAYPOINTS = r"""select distinct round(point[2]::numeric, 1) as latitude,
    round(point[1]::numeric, 1) as longitude
from (
{sql}
) as routes, regexp_matches(path::text, '\[\s*([-+.e0-9]+)\s*,\s*([-+.e0-9]+)', 'g') as point
limit {limit}"""


def question(
    dashboard: Dashboard, card: Card, shape: Result, database_id: int, choices: dict[str, list[str]]
) -> dict[str, Any]:
    filters = [each for each in dashboard.filters if each.name in card.variables]
    query = WAYPOINTS.format(sql=card.sql, limit=MOST_ROWS) if card.chart == "routes" else card.sql
    tags = {each.name: _tag(each, choices[each.name]) for each in filters}
    return {
        "name": card.title,
        "display": DISPLAYS.get(card.chart, card.chart),
        "dataset_query": {
            "type": "native",
            "database": database_id,
            "native": {"query": query, "template-tags": tags},
        },
        "visualization_settings": _chart(card, shape) | _formats(dashboard, shape),
    }


def parameter(chooser: Filter, choices: list[str]) -> dict[str, Any]:
    body: dict[str, Any] = {
        "id": FILTER_PREFIX + chooser.name,
        "name": chooser.label,
        "slug": chooser.name,
        "type": FILTER_TYPES[chooser.type],
        "isMultiSelect": False,
    }
    if choices:
        body |= {
            "values_query_type": "list",
            "values_source_type": "static-list",
            "values_source_config": {"values": choices},
        }
    if choices and chooser.selector:
        body |= {"required": True, "default": choices[:1]}
    return body


def mappings(card: Card, card_id: int) -> list[dict[str, Any]]:
    return [
        {
            "parameter_id": FILTER_PREFIX + name,
            "card_id": card_id,
            "target": ["variable", ["template-tag", name]],
        }
        for name in card.variables
    ]


def _tag(chooser: Filter, choices: list[str]) -> dict[str, Any]:
    tag = {
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, chooser.name)),
        "name": chooser.name,
        "display-name": chooser.label,
        "type": chooser.type,
    }
    return tag | ({"required": True, "default": choices[0]} if choices and chooser.selector else {})


def _chart(card: Card, shape: Result) -> dict[str, Any]:
    match card.chart:
        case "number":
            return {"scalar.field": shape.columns[0]}
        case "table":
            return {"table.pivot": False}
        case "pie":
            return {"pie.dimension": shape.columns[0], "pie.metric": shape.columns[1]}
        case "map" | "routes":
            return {
                "map.type": "pin",
                "map.pin_type": "markers" if card.chart == "map" else "tiles",
                "map.latitude_column": "latitude",
                "map.longitude_column": "longitude",
            }
    settings = {"graph.dimensions": shape.dimensions, "graph.metrics": shape.measures}
    return settings | ({"stackable.stack_type": "stacked"} if card.stacked else {})


def _formats(dashboard: Dashboard, shape: Result) -> dict[str, Any]:
    formats = {}
    for name in shape.columns:
        column = msgspec.structs.asdict(dashboard.column(name))
        column["column_title"] = column.pop("label")
        key = json.dumps(["name", name], separators=(",", ":"), ensure_ascii=False)
        formats[key] = {
            setting: value for setting, value in column.items() if value not in ("", None)
        }
    return {"column_settings": formats}
