"""Somebody who is using the console, and what every page needs to answer them."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from deskhand.config.console import Role
from deskhand.domain.base import Check
from deskhand.domain.errors import InputError
from deskhand.domain.knowledge import Page
from deskhand.domain.people import Employee
from deskhand.features.knowledge.readable import readable_pages
from deskhand.runtime.services import Services
from deskhand.store.table import Key, Record, in_seconds
from deskhand.tools.registry import Registry
from deskhand.web import responses
from deskhand.web.console import wording
from deskhand.web.responses import WebResponse
from deskhand.web.site import WebRequest

# Each one's path below /console, and the roles that it is offered to.
SECTIONS: dict[str, tuple[str, set[Role]]] = {
    "Now": ("", {"operator"}),
    "Requests": ("requests", {"operator", "reader"}),
    "Knowledge": ("knowledge", {"knowledge_owner"}),
    "Control": ("control", {"admin"}),
}
_EARLIEST = date(2000, 1, 1)


class _Outcome(Record):
    """Of their last form. It is not in the address, where anybody could write one for them."""

    text: str
    failed: bool


@dataclass(frozen=True)
class Viewer:
    request: WebRequest
    person: Employee
    registry: Registry
    diagnose: Callable[[], list[Check]]

    @property
    def services(self) -> Services:
        return self.request.services

    @cached_property
    def roles(self) -> frozenset[Role]:
        return self.request.config.roles_of(self.person)

    @property
    def sections(self) -> list[str]:
        return [name for name, (_, roles) in SECTIONS.items() if roles & self.roles]

    @property
    def root(self) -> str:
        """Addresses are relative, since the demo serves the console inside a folder."""
        return "../" * (self.request.event.path.count("/") - 1)

    @cached_property
    def clock(self) -> wording.Clock:
        return wording.Clock(self.request.config.company.zone, time.time())

    @cached_property
    def day(self) -> date:
        """The one that the address names, or today."""
        today = self.clock.today
        with suppress(ValueError):
            chosen = date.fromisoformat(self.request.query.get("day") or str(today))
            if _EARLIEST <= chosen <= today:
                return chosen
        raise self.request.problem(404, "not_found")

    def start_of(self, day: date) -> float:
        return datetime.combine(day, datetime.min.time(), self.clock.zone).timestamp()

    def field(self, name: str) -> str:
        return self.request.form.get(name, "").replace("\r\n", "\n").strip()

    def pages(self, paths: Iterable[str]) -> dict[str, Page]:
        return readable_pages(self.person, paths)

    def link(self, to: str = "", /, **query: object) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.root}console{'/' * bool(to)}{to}{'?' * bool(given)}{given}"

    def show(self, template: str, section: str, status: int = 200, **values: Any) -> WebResponse:
        assert self.request.session
        if "done" in self.request.query and (
            outcome := self.services.table.get(_Outcome, self._outcome_key)
        ):
            self.services.table.delete(self._outcome_key)
            values["problem" if outcome.failed else "said"] = outcome.text
        return self.request.page(
            f"console/{template}.html",
            status,
            viewer=self,
            link=self.link,
            clock=self.clock,
            words=wording,
            section=section,
            sections={name: self.link(SECTIONS[name][0]) for name in self.sections},
            token=self.request.session.token,
            **values,
        )

    def after(self, act: Callable[[], str], then: str) -> WebResponse:
        """Does it, and leads to a page that says how it went. A reload then repeats nothing."""
        try:
            outcome = _Outcome(text=act(), failed=False)
        except InputError as error:
            outcome = _Outcome(text=str(error), failed=True)
        outcome.owner, outcome.expires = self.person.email, in_seconds(60)
        self.services.table.put(self._outcome_key, outcome)
        return responses.redirect(self.link(then, done=1))

    @property
    def _outcome_key(self) -> Key:
        return Key(f"console#{self.person.email}")
