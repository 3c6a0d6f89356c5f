"""Structured events, and the scope that ties them to one request and its deadline.

Events carry ids, names and numbers. They never carry what people wrote.
"""

import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aws_lambda_powertools import Logger

type Event = dict[str, Any]

logger = Logger(service="deskhand")
listeners: list[Callable[[Event], None]] = []  # live progress in local mode


@dataclass
class Scope:
    request_id: str = ""
    conversation: str = ""
    deadline: float = float("inf")  # epoch seconds
    model_down: bool = False  # it has failed this request, which is spared a second wait
    events: list[Event] = field(default_factory=list)
    unfinished: list[Future[Any]] = field(default_factory=list)  # what `beside` has begun
    traced: int = 0  # how many of them are in the table
    # The table's items as they were last read or written here, by table and key.
    items: dict[tuple[str, str, str], Any] = field(default_factory=dict, repr=False)
    read_ahead: set[tuple[str, str, str]] = field(default_factory=set)  # those not yet asked for


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)
_held: ContextVar[list[Event] | None] = ContextVar("held", default=None)


def current() -> Scope:
    return _scope.get() or Scope()


@contextmanager
def scoped(scope: Scope) -> Iterator[Scope]:
    token = _scope.set(scope)
    try:
        yield scope
    finally:
        _scope.reset(token)
        wait(scope.unfinished)  # Lambda would freeze it halfway


def seconds_left() -> float:
    return current().deadline - time.time()


def emit(name: str, /, **fields: Any) -> None:
    scope = current()
    details = {"request_id": scope.request_id, "conversation": scope.conversation, **fields}
    publish([{**details, "name": name, "at": time.time()}])


def publish(happened: Iterable[Event]) -> None:
    for event in happened:
        if (waiting := _held.get()) is not None:
            waiting.append(event)
            continue
        details = {key: value for key, value in event.items() if key not in ("name", "at")}
        logger.info(event["name"], extra={"event": details})
        current().events.append(event)
        for listener in listeners:
            listener(event)


@contextmanager
def held() -> Iterator[list[Event]]:
    """Gathers the events of work that may not count. The caller publishes them if it does."""
    token = _held.set(happened := list[Event]())
    try:
        yield happened
    finally:
        _held.reset(token)


def untraced() -> list[Event]:
    scope = current()
    return [*scope.events[scope.traced :], *(_held.get() or ())]


def failure(name: str, error: Exception, **fields: Any) -> None:
    """Where it failed, without the error's message, which can quote what somebody wrote."""
    frames = traceback.extract_tb(error.__traceback__)
    where = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    emit(name, error=type(error).__name__, where=where[-6:], **fields)


def beside[R](work: Callable[[], R]) -> Future[R]:
    """Begins it on a thread, in the caller's scope, which does not end before it has."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, work)
    pool.shutdown(wait=False)
    current().unfinished.append(future)
    return future


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T], at_once: int = 32) -> list[R]:
    """Results in the order of the items. Each thread stays in the caller's scope."""
    items = list(items)
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(at_once) as pool:
        contexts = [copy_context() for _ in items]
        # After a failure, `map` cancels what has not begun.
        return list(pool.map(lambda context, item: context.run(work, item), contexts, items))
