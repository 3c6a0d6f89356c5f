"""Rules that every directory shares."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

from deskhand.domain.people import Employee
from deskhand.runtime import events
from deskhand.text.paths import segment

LOG_WINDOW = timedelta(days=30)


def e164(number: str | None) -> str | None:
    """None without a country code: a guess would send somebody's code to a stranger."""
    digits = re.sub(r"\(0\)|[\s().-]", "", number or "")
    return digits if re.fullmatch(r"\+[1-9][0-9]{6,14}", digits) else None


def private_address(address: str | None, work_addresses: Iterable[str | None]) -> str | None:
    """None for an address at a work domain, which may be an alias of the work mailbox."""
    address = (address or "").strip().lower()
    work_domains = {work.lower().rpartition("@")[2] for work in work_addresses if work}
    return address if "@" in address and address.rpartition("@")[2] not in work_domains else None


def the_person[T](accounts: Sequence[T], in_use: Callable[[T], object]) -> T | None:
    """A rehired person's old account gives way. Two live accounts identify nobody."""
    live = [account for account in accounts if in_use(account)]
    if len(live) > 1:
        events.emit("DIRECTORY_AMBIGUOUS", accounts=len(live))
        return None
    return next(iter(live or accounts), None)


def user_path(person: Employee) -> str:
    return f"/users/{segment(person.id)}"


def read_together(*reads: Callable[[], Any]) -> list[Any]:
    return events.in_parallel(lambda read: read(), reads)
