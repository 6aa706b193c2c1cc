"""A card's result as a Plotly figure. What all figures share is in page.js."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

from hallmark.dashboards.definition import Card, Column, Dashboard
from hallmark.dashboards.queries import Result
from hallmark.dashboards.report.wording import literally, plotted, tooltip, written

COLOURS = ["#2b6cb0", "#e08a1e", "#2f9e83", "#8a63bf", "#cf4d62", "#7d8896", "#62b3dc", "#9a7b4f"]
MOST_MARKED_POINTS = 60

Figure = dict[str, Any]
Draw = Callable[[Dashboard, Card, Result], Figure]


def on_axes(dashboard: Dashboard, card: Card, result: Result) -> Figure:
    is_row = card.chart == "row"
    along, across = ("y", "x") if is_row else ("x", "y")
    series = _series(dashboard, result)
    is_labelled = is_row and len(series) == 1
    is_scale = not is_row and (result.is_over_time or result.is_number(result.columns[0]))
    # Labels are placed by number, so that two videos of one title stay two bars.
    labels = [written(label) for label in result.values(result.columns[0])]
    is_split = len(result.dimensions) > 1
    ticks = list(dict.fromkeys(labels)) if is_split else labels

    def place(number: int) -> Any:
        if not is_scale:
            return ticks.index(labels[number]) if is_split else number
        value = result.rows[number][0]
        return value and str(value)[:19] if result.is_over_time else plotted(value)

    traces = []
    for (name, measure, numbers), colour in zip(series, cycle(COLOURS)):
        if is_scale:
            numbers = sorted((n for n in numbers if place(n) is not None), key=place)
        values = result.values(measure)
        trace: dict[str, Any] = {
            "type": "scatter" if card.chart == "line" else "bar",
            "name": literally(name),
            along: [place(n) for n in numbers],
            across: [plotted(values[n]) for n in numbers],
            "marker": {"color": colour},
            "hoverinfo": "text",
            "hovertext": [
                tooltip(
                    dashboard,
                    f"{labels[n]}, {name}" if is_split else labels[n],
                    [(measure, values[n])],
                )
                for n in numbers
            ],
        }
        if card.chart == "line":
            trace["mode"] = "lines+markers" if len(numbers) <= MOST_MARKED_POINTS else "lines"
        if is_row:
            trace |= {"orientation": "h", "constraintext": "none", "textangle": 0}
        if card.chart != "line" and not is_scale and (card.stacked or len(series) == 1):
            trace["width"] = min(0.75, len(ticks) / 7)  # or two bars would fill the card
        if is_labelled:
            column = dashboard.column(measure)
            trace["text"] = [literally(written(values[n], column)) for n in numbers]
            lengths = [abs(value or 0) for value in trace[across]]
            half = max(lengths) / 2
            trace["textposition"] = ["inside" if each > half else "outside" for each in lengths]
        traces.append(trace)

    label_axis: dict[str, Any] = {"showgrid": False, "zeroline": False}
    if not is_scale:
        label_axis |= {"tickvals": list(range(len(ticks))), "ticktext": list(map(literally, ticks))}
        label_axis["range"] = sorted([-0.5, len(ticks) - 0.5], reverse=is_row)
    layout: dict[str, Any] = {
        f"{along}axis": label_axis,
        f"{across}axis": _value_axis(dashboard, result) | {"visible": not is_labelled},
        "barmode": "relative" if card.stacked else "group",
        "showlegend": is_split or len(series) > 1,
    }
    if is_row:
        layout["height"] = max(300, 22 * len(ticks))
    return {"data": traces, "layout": layout}


def _series(dashboard: Dashboard, result: Result) -> list[tuple[str, str, list[int]]]:
    """Each series' name, the column of its values, and the numbers of its rows."""
    if len(result.dimensions) == 1:
        everything = list(range(len(result.rows)))
        return [(dashboard.column(name).label, name, everything) for name in result.measures]
    rows: dict[str, list[int]] = {}
    for number, name in enumerate(result.values(result.dimensions[1])):
        rows.setdefault(written(name), []).append(number)
    # Over time, the first row says nothing of a series, and a name keeps its colour across cards.
    names = sorted(rows) if result.is_over_time else rows
    return [(name, result.measures[0], rows[name]) for name in names]


def _value_axis(dashboard: Dashboard, result: Result) -> dict[str, Any]:
    units = {(column.prefix, column.suffix) for column in map(dashboard.column, result.measures)}
    unit = Column("", *units.pop()) if len(units) == 1 else Column()
    return {
        "tickprefix": literally(unit.prefix),
        "ticksuffix": literally(unit.suffix),
        "rangemode": "tozero",
    }


def pie(dashboard: Dashboard, _: Card, result: Result) -> Figure:
    trace = {
        "type": "pie",
        "labels": [literally(written(label)) for label, _ in result.rows],
        "values": [plotted(value) for _, value in result.rows],
        "hovertext": [
            tooltip(dashboard, label, [(result.columns[1], value)]) for label, value in result.rows
        ],
        "hoverinfo": "text+percent",
        "texttemplate": "%{percent:.0%}",
        "textposition": "inside",
        "insidetextorientation": "horizontal",
        "insidetextfont": {"color": "white"},
        "marker": {"colors": COLOURS, "line": {"color": "white", "width": 2}},
        "hole": 0.55,
        "sort": False,
        "direction": "clockwise",
    }
    return {
        "data": [trace],
        "layout": {"showlegend": True, "uniformtext": {"mode": "hide", "minsize": 11}},
    }


FIGURES: dict[str, Draw] = {"bar": on_axes, "row": on_axes, "line": on_axes, "pie": pie}
