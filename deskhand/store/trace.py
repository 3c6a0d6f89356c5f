"""A conversation's events, kept for the activity panel and for "why did it say that?"."""

import time
import uuid
from collections.abc import Callable

from deskhand.runtime import events
from deskhand.runtime.events import Event
from deskhand.store.table import Key, Record, Table, afterwards, sort_at

REPORTED = ("MODEL_CALL", "FEEDBACK", "ANSWER", "OUTAGE_REPORT", "MCP_TOOL_CALL")


class Trace(Record):
    events: list[Event]

    @property
    def bears_on_reports(self) -> bool:
        return any(event["name"] in REPORTED for event in self.events)


def keep[T](table: Table, expires: int, along_with: Callable[[], T]) -> T:
    """Stores the events so far, in the same call as whatever `along_with` writes."""
    scope = events.current()

    def work() -> T:
        afterwards(lambda: setattr(scope, "traced", len(scope.events)))
        result = along_with()
        if scope.conversation and (new := events.untraced()):
            sort = f"{sort_at(time.time())}#{uuid.uuid4().hex[:8]}"
            table.put(Key(f"events#{scope.conversation}", sort), Trace(events=new, expires=expires))
        return result

    return table.together(work)


def events_since(
    table: Table, conversation: str, since: float, until: float = 1e10 - 1
) -> list[Event]:
    traces = table.between(Trace, f"events#{conversation}", sort_at(since), sort_at(until))
    return sorted((event for _, trace in traces for event in trace.events), key=lambda e: e["at"])
