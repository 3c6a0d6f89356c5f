"""What every function's logic is handed. Only `wiring` builds it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from deskhand.config.schema import Config
from deskhand.config.texts import Texts
from deskhand.domain.errors import DeskhandError, RefusedError, UnavailableError
from deskhand.domain.people import Employee
from deskhand.ports.connectors import Api, Connectors
from deskhand.runtime import events
from deskhand.store import admin_log, trace
from deskhand.store.cases import Cases
from deskhand.store.corrections import Corrections
from deskhand.store.ledger import Ledger
from deskhand.store.outages import Outages
from deskhand.store.outbox import Outbox
from deskhand.store.stops import Stop, stop_key
from deskhand.store.table import DAY, Table, in_seconds


@dataclass(frozen=True)
class Services:
    config: Config
    table: Table
    connectors: Connectors
    cases: Cases
    apis: Mapping[str, Api] = field(default_factory=dict)
    language: str = ""  # of whoever reads its texts

    @property
    def texts(self) -> Texts:
        return self.config.texts.in_language(self.language)

    def speaking(self, language: str) -> "Services":
        return replace(self, language=language)

    @property
    def outbox(self) -> Outbox:
        return Outbox(self.config)

    @property
    def outages(self) -> Outages:
        return Outages(self.table, self.config)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.table, self.config)

    @property
    def corrections(self) -> Corrections:
        return Corrections(self.table, self.kept_until)

    @property
    def kept_until(self) -> int:
        """When something from a conversation, stored now, expires."""
        return in_seconds(self.config.retention.conversation_days * DAY)

    def conclude[T](self, work: Callable[[], T]) -> T:
        """As `Table.together`, for an invocation's last writes: its trace goes with them."""
        return trace.keep(self.table, self.kept_until, along_with=work)

    def is_stopped(self, name: str) -> bool:
        """A tool, a service, a workflow or "knowledge": in the config, or by an administrator."""
        return name in self.config.switches.stopped or bool(self.table.get(Stop, stop_key(name)))

    def audit(self, by: Employee, action: admin_log.Action, subject: str) -> None:
        admin_log.record(self.table, self.config, by, action, subject)

    def employee(self, email: str) -> Employee:
        """Asks the directory now. Refuses anybody who may not use the desk."""

        def refused(text: str, reason: str) -> RefusedError:
            events.emit("EMPLOYEE_REFUSED", reason=reason, domain=email.rpartition("@")[2][:80])
            return RefusedError(self.texts(f"identity.{text}", email=email))

        if not self.config.company.allows(email):
            raise refused("not_allowed", "not on the allow-list")
        if not self.connectors.directory:
            raise UnavailableError("No directory is configured.")
        try:
            person = self.connectors.directory.find(email)
        except DeskhandError as error:
            events.emit("DIRECTORY_FAILED", reason=str(error))
            if isinstance(error, RefusedError):  # our credentials were refused, not the person
                raise UnavailableError(str(error)) from error
            raise
        if not person:
            raise refused("unknown", "not in the directory")
        if not self.config.company.allows(person.email):  # it can differ from a sign-in name
            raise refused("not_allowed", "their address in the directory is not on the allow-list")
        if not person.employed:
            raise refused("inactive", f"{person.status} in the directory")
        return person
