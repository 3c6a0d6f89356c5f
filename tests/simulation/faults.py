"""Decides which calls go wrong, and makes them go wrong."""

import random
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from botocore.exceptions import EndpointConnectionError, ReadTimeoutError

FAIL = "fail"  # the call does nothing and says so
LOSE_REPLY = "lose reply"  # it works, and then times out
RESEND = "resend"  # it works, the reply is lost, and the AWS SDK sends it again
KILL_BEFORE, KILL_AFTER = "kill before", "kill after"
OVERTAKE = "overtake"  # a second delivery of the event runs to its end just before this call
TWICE, LATE = "twice", "late"  # an event comes again: at once, or after things have moved on
DROP = "drop"  # an "execution ended" event never comes

_AWS_READS = ("Get", "BatchGet", "Query", "Scan", "Describe", "Head", "List")


class Killed(BaseException):
    """Not an `Exception`, so that no handler can catch it."""


class CrashError(Exception):
    """What a killed function's caller sees."""


@dataclass(frozen=True)
class Point:
    """Names a call by nothing that depends on the clock or on other conversations."""

    who: str
    function: str
    call: str
    count: int
    writes: bool = field(default=False, compare=False)
    possible: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self):
        return f"{self.function}: {self.call} #{self.count}"


def at_random(seed, rate):
    def choose(point):
        dice = random.Random(f"{seed} {point.who} {point}")
        # Events are few beside calls, so they go wrong more often.
        odds = rate * 8 if TWICE in point.possible else rate
        return dice.choice(point.possible) if dice.random() < odds else None

    return choose


def only(*rules):
    """Each rule is a fault, part of "function: call", and the counts at which it strikes."""

    def choose(point):
        for fault, call, *counts in rules:
            named = call in f"{point.function}: {point.call}"
            if named and fault in point.possible and (not counts or point.count in counts):
                return fault
        return None

    return choose


@dataclass
class Life:
    """One run of one function."""

    who: str
    function: str
    item: str = ""  # the queue item that a turn has in hand
    again: Callable[[], object] | None = None  # delivers its event once more, where AWS can
    dead: bool = False


life: ContextVar[Life | None] = ContextVar("life", default=None)


@contextmanager
def living(new):
    """`None` is for the simulation's own calls, which never fail."""
    token = life.set(new)
    try:
        yield
    except Killed:
        raise CrashError("The function was killed.") from None
    finally:
        life.reset(token)


class Faults:
    def __init__(self, choose):
        self.choose = choose
        self.points = []
        self.struck = []  # each point, its fault, and the queue item in hand
        self.trail = defaultdict(list)
        self._counts = Counter()
        self._lock = threading.Lock()

    def at(self, run, call, possible, *, writes=False):
        with self._lock:
            self._counts[run.who, run.function, call] += 1
            count = self._counts[run.who, run.function, call]
        point = Point(run.who, run.function, call, count, writes, tuple(possible))
        self.points.append(point)
        if fault := self.choose(point):
            self.struck.append((point, fault, run.item))
            self.trail[run.who].append(f"    !! {fault} at {point}")
        return fault

    def around(self, call, work, *, failure, lost=None):
        """A call to the model, the channel or a connector. Only a write has a `lost` error."""
        fault = self._before(call, failure, (LOSE_REPLY,) if lost else (), writes=bool(lost))
        with living(None):
            result = work()
        self._after(fault, lost)
        return result

    def hook_into(self, session):
        session.register("before-parameter-build", self._before_aws)
        session.register("needs-retry", self._resend)
        session.register("after-call", self._after_aws)

    def _before(self, call, failure, more, *, writes):
        if not (run := life.get()):
            return None
        if run.dead:
            raise Killed  # its `finally` blocks and other threads reach nothing
        possible = [FAIL, KILL_BEFORE, *more]
        possible += [KILL_AFTER] * writes + [OVERTAKE] * bool(run.again)
        fault = self.at(run, call, possible, writes=writes)
        if fault == FAIL:
            raise failure
        if fault == KILL_BEFORE:
            self._after(KILL_AFTER, None)
        if fault == OVERTAKE:
            run.again()
        return fault

    def _after(self, fault, lost):
        if fault == KILL_AFTER:
            life.get().dead = True
            raise Killed
        if fault == LOSE_REPLY:
            raise lost

    def _before_aws(self, params, model, context, **_):
        if params.get("Bucket"):
            return  # the config is read by whichever call finds it stale, so it has no fixed name
        if model.name == "CreateStateMachine":
            return  # local mode's own, under a lock that an overtaking duplicate would wait for
        writes = not model.name.startswith(_AWS_READS)
        more = (LOSE_REPLY,) * writes + (RESEND,) * (writes and model.name != "Invoke")
        down = EndpointConnectionError(endpoint_url="simulated")
        call = f"{model.name} {_subject(params)}".strip()
        context["fault"] = self._before(call, down, more, writes=writes)

    def _resend(self, request_dict, attempts, **_):
        return 0 if attempts == 1 and request_dict["context"].get("fault") == RESEND else None

    def _after_aws(self, context, **_):
        self._after(context.get("fault"), ReadTimeoutError(endpoint_url="simulated"))


def _subject(params):
    """The kinds of record, or the function, that an AWS call is about."""
    keys = [part.get("Key") or part.get("Item") for part in parts_of(params)]
    keys += [key for table in params.get("RequestItems", {}).values() for key in table["Keys"]]
    kinds = sorted({_kind(key) for key in keys if key} - {"days"})
    return " ".join(kinds) or params.get("FunctionName", "").rpartition("-")[2]


def parts_of(params):
    return [part for each in params.get("TransactItems", ()) for part in each.values()] or [params]


def _kind(key):
    kind = key["pk"]["S"].partition("#")[0]
    return key["sk"]["S"].partition("#")[0] if kind == "person" else kind
