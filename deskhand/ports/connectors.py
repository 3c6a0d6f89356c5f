"""The company's systems.

A failure is never an empty result. It is `UnavailableError` (nothing happened, try later),
`RefusedError` (nothing happened, and will not) or, for a write, `OutcomeUnknownError`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol, TypeGuard

from pydantic import SecretStr

from deskhand.domain.base import Check
from deskhand.domain.people import (
    Device,
    DiskKey,
    Employee,
    Entitlement,
    GroupReach,
    Readings,
    Recovery,
    ResetSecret,
    TrainingStatus,
    VpnGateway,
)
from deskhand.domain.tickets import Comment, PastTicket, Ticket, TicketDraft


class Connector(Protocol):
    @property
    def name(self) -> str:
        """As people know it. A sandbox's name starts with MOCK."""

    def checks(self) -> list[Check]:
        """Read-only, and never raises. Also lists ids that an administrator must configure."""


class Directory(Connector, Protocol):
    def find(self, email: str) -> Employee | None:
        """The one person with exactly this address or sign-in name, in any letter case."""

    def recovery(self, person: Employee) -> Recovery: ...

    def issue_reset(self, person: Employee) -> ResetSecret:
        """Voids their password and ends their sessions. Not safe to repeat."""

    def unlock(self, person: Employee) -> None:
        """Also lifts a block that their status does not show. Safe to repeat."""

    def check_group(self, group: str) -> None:
        """Raises `RefusedError` if nobody could be added to it. Changes nothing."""

    def add_to_group(self, person: Employee, group: str) -> None:
        """By the group's name. Safe to repeat."""

    def remove_from_group(self, person: Employee, group: str) -> None:
        """Safe to repeat."""

    def search(self, words: Sequence[str]) -> list[str]:
        """The addresses of present employees whose name has these words, or their beginnings."""

    def members(self, group: str) -> list[str]:
        """The addresses of its first few dozen members. `find` says whether the group counts.

        A group that does not exist has none, or raises `UnknownGroupError`.
        """

    def reach_of(self, group: str) -> GroupReach:
        """Raises `RefusedError` if nobody could be added to it."""

    def reset_factors(self, person: Employee) -> list[str]:
        """The kinds of second factor that could not be removed. Safe to repeat."""

    def suspend(self, person: Employee) -> None:
        """Stops their sign-in, in a way that can be undone. Safe to repeat."""

    def end_sessions(self, person: Employee) -> None: ...


class Tickets(Connector, Protocol):
    def recognises(self, key: str) -> bool:
        """Whether the key has this system's form. Makes no call."""

    def create(self, draft: TicketDraft) -> Ticket: ...

    def find(self, reference: str) -> Ticket | None:
        """The ticket filed with this reference. Search may lag behind a create."""

    def get(self, key: str) -> Ticket | None: ...

    def owned_by(self, person: Employee) -> list[Ticket]:
        """Their open tickets and those changed in the last 30 days, newest first."""

    def created_between(self, start: datetime, end: datetime) -> list[Ticket]: ...

    def history(self, start: datetime, end: datetime) -> list[PastTicket]:
        """The resolved tickets among those created at about that time, newest first."""

    def comments(self, key: str) -> list[Comment]:
        """Oldest first."""

    def comment(self, key: str, author: Employee, text: str) -> None: ...

    def attach(self, key: str, name: str, content: bytes) -> None: ...

    def cancel(self, key: str) -> None: ...

    def make_urgent(self, key: str) -> None:
        """Never lowers a priority. Safe to repeat."""

    def reopen(self, key: str) -> None:
        """Give a resolved ticket back to the agents. Refused if it is closed for good."""


class Vpn(Connector, Protocol):
    def certificate(self, person: Employee) -> Entitlement: ...

    def renew(self, person: Employee, days: int) -> Entitlement: ...

    def gateway(self) -> VpnGateway: ...


class AppAccess(Connector, Protocol):
    def status(self, person: Employee, app: str) -> Entitlement: ...

    def restore(self, person: Employee, app: str, days: int) -> Entitlement: ...


class Devices(Connector, Protocol):
    def device(self, person: Employee) -> Device | None:
        """Their computer; None if the inventory has none."""

    def readings(self, person: Employee) -> Readings | None: ...


class DiskKeys(Connector, Protocol):
    """A device inventory that also holds BitLocker keys."""

    def disk_keys(self, person: Employee) -> list[DiskKey]:
        """Those of their own computers."""

    def reveal(self, key: DiskKey) -> SecretStr: ...


class AppSignIns(Connector, Protocol):
    """A system for app access that can also unlock an app's own account."""

    def unlock_app(self, person: Employee, app: str) -> None:
        """Safe to repeat."""


def holds_disk_keys(devices: Devices | None) -> TypeGuard[DiskKeys]:
    return hasattr(devices, "disk_keys")


def unlocks_apps(app_access: AppAccess | None) -> TypeGuard[AppSignIns]:
    return hasattr(app_access, "unlock_app")


class Api(Connector, Protocol):
    """An HTTP API that services call."""

    def send(self, method: str, path: str, body: Any = None) -> Any:
        """Sends it once, and returns the answer's JSON."""


class Training(Connector, Protocol):
    def status(self, person: Employee, course: str) -> TrainingStatus: ...


class Mail(Connector, Protocol):
    def send(self, to: str, subject: str, text: str, html: str = "") -> None: ...


class Sms(Connector, Protocol):
    def send(self, phone: str, text: str) -> None: ...


type PortName = Literal[
    "directory", "tickets", "incidents", "vpn", "app_access", "devices", "training", "mail", "sms"
]


@dataclass(frozen=True)
class Connectors:
    """None means not configured: its tools and workflows are then absent too."""

    directory: Directory | None = None
    tickets: Tickets | None = None
    incidents: Tickets | None = None  # the ticket system again, unless they are kept apart
    vpn: Vpn | None = None
    app_access: AppAccess | None = None
    devices: Devices | None = None
    training: Training | None = None
    mail: Mail | None = None
    sms: Sms | None = None
