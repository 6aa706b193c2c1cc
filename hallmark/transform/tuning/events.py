"""Spares dbt the work of stamping and formatting debug events that no log will show."""

from typing import Any


def drop_debug_events(*kept: str) -> None:
    from dbt_common.events.event_manager import EventManager

    fire = EventManager.fire_event

    def fire_if_wanted(
        manager: EventManager, e: Any, level: Any = None, *more: Any, **named: Any
    ) -> None:
        if (level or e.level_tag()) != "debug" or type(e).__name__ in kept:
            fire(manager, e, level, *more, **named)

    EventManager.fire_event = fire_if_wanted  # type: ignore[method-assign, assignment]
