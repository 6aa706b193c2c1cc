"""Values as a reader sees them, with their units."""

import html
import json
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from hallmark.dashboards.definition import Column, Dashboard

NO_VALUE = "\N{EN DASH}"


def written(value: Any, column: Column | None = None) -> str:
    match value:
        case None:
            return NO_VALUE
        case bool():
            return "yes" if value else "no"
        case int() | float() | Decimal():
            return _number(Decimal(str(value)), column or Column())
        case datetime():
            return f"{value.astimezone(UTC) if value.tzinfo else value:%Y-%m-%d %H:%M}"
        case dict() | list():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _number(value: Decimal, column: Column) -> str:
    if not value.is_finite():
        return str(value)
    decimals = column.decimals
    if decimals is None:
        # A small number keeps two digits, so that it never reads as zero.
        decimals = 0 if value == value.to_integral_value() else max(2, 1 - value.adjusted())
    with localcontext(rounding=ROUND_HALF_UP):  # as Postgres and Metabase round
        digits = f"{value.copy_abs():,.{decimals}f}"
    sign = "-" if value < 0 and digits.strip("0.") else ""
    return f"{sign}{column.prefix}{digits}{column.suffix}"


def plotted(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def literally(text: str) -> str:
    """Plotly reads tags and links in any label, so text must be escaped for it as well."""
    return html.escape(text, quote=False)


def tooltip(dashboard: Dashboard, heading: Any, values: Iterable[tuple[str, Any]]) -> str:
    lines = [f"<b>{literally(written(heading))}</b>"]
    for name, value in values:
        if value is not None:
            column = dashboard.column(name)
            lines.append(literally(f"{column.label}: {written(value, column)}"))
    return "<br>".join(lines)
