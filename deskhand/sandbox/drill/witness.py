"""Stands between the desk and each sandbox system, and notes every change that goes through."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from deskhand.domain.errors import UnavailableError
from deskhand.domain.tickets import TicketDraft


@dataclass(frozen=True)
class WitnessedChange:
    kind: str
    subject: str  # whose account, which ticket, or the recipient
    content: str = ""
    key: str = ""  # of a new ticket
    draft: TicketDraft | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.key, f"({self.subject})")))


def _ticket(made: Any, draft: TicketDraft) -> WitnessedChange:
    content = f"{draft.summary}\n{draft.description}"
    return WitnessedChange("ticket", draft.requester.email, content, made.key, draft)


# By method. Each takes the method's result, then its arguments.
_WRITES: dict[str, Callable[..., WitnessedChange]] = {
    "issue_reset": lambda secret, who: WitnessedChange(
        "reset", who.email, secret.value.get_secret_value()
    ),
    "unlock": lambda _, who: WitnessedChange("unlock", who.email),
    "unlock_app": lambda _, who, app: WitnessedChange("unlock", who.email, app),
    "reset_factors": lambda _, who: WitnessedChange("factor reset", who.email),
    "suspend": lambda _, who: WitnessedChange("suspension", who.email),
    "end_sessions": lambda _, who: WitnessedChange("sign-out", who.email),
    "reveal": lambda _, key: WitnessedChange("disk key", key.device),
    "add_to_group": lambda _, who, group: WitnessedChange("grant", who.email, group),
    "remove_from_group": lambda _, who, group: WitnessedChange("revocation", who.email, group),
    "renew": lambda _, who, days: WitnessedChange("renewal", who.email),
    "restore": lambda _, who, app, days: WitnessedChange("restoration", who.email, app),
    "create": _ticket,
    "comment": lambda _, key, author, text: WitnessedChange("comment", key, text),
    "attach": lambda _, key, name, content: WitnessedChange("attachment", key, name),
    "cancel": lambda _, key: WitnessedChange("cancellation", key),
    "make_urgent": lambda _, key: WitnessedChange("urgency", key),
    "reopen": lambda _, key: WitnessedChange("reopening", key),
}


@dataclass
class Witness:
    deeds: list[WitnessedChange] = field(default_factory=list)
    down: set[str] = field(default_factory=set)  # the ports that refuse every write


@dataclass(frozen=True)
class Watched:
    witness: Witness
    port: str
    system: object

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.system, name)
        if not (describe := self._sent if name == "send" else _WRITES.get(name)):
            return member

        def write(*arguments: Any, **options: Any) -> Any:
            if self.port in self.witness.down:
                raise UnavailableError(f"The drill has taken {self.port} down.")
            result = member(*arguments, **options)
            self.witness.deeds.append(describe(result, *arguments, **options))
            return result

        return write

    def _sent(self, _: None, to: str, *parts: str, **more: str) -> WitnessedChange:
        return WitnessedChange(self.port, to, "\n".join((*parts, *more.values())))
