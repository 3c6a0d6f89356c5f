"""A wait holds a workflow's task token. Everybody else sees only its id."""

import time

from pydantic import Field

from deskhand.domain.awaited import WaitKind
from deskhand.domain.inbound import Address
from deskhand.store.table import Key, Record, Table, sort_at


class Wait(Record):
    id: str
    kind: WaitKind
    case: str
    matter: str = ""
    workflow: str
    language: str = ""  # its owner's
    tokens: set[str] = Field(default=set(), repr=False)  # one for each try of its step
    opened: float
    deadline: float
    text: str
    question: str = ""
    choices: tuple[str, ...]
    button: str = ""  # what a consent's first choice says
    deciders: dict[str, str]  # e-mail address to name
    copies: list[tuple[Address, str]] = []  # where its buttons are, and who reads them there
    notes: dict[str, str] = {}  # the id of each that took them there, to its address's key
    # An approval by somebody else.
    sensitive: bool = False
    fallback: bool = True
    links: dict[str, str] = {}  # the hash of a mailed link's secret, to its approver
    mailed: set[str] = set()
    # A one-time code.
    code_hash: str = ""
    code_cause: str = ""  # the step or press that sent it
    code_sent: str = ""  # the same, once the code is known to have gone
    code_expires: float = 0
    # The first decision.
    outcome: str = ""
    decided_by: str = ""
    decided_with: str = ""  # the message or press, so that its redelivery is not a second one
    decided_at: float = 0
    reason: str = ""
    resumed: bool = False  # known to have reached its workflow
    nudged_at: float = 0  # by an operator

    @property
    def open(self) -> bool:
        return not self.outcome and time.time() < self.deadline


def wait_key(wait_id: str) -> Key:
    return Key(f"wait#{wait_id}")


def enlist(table: Table, wait: Wait) -> None:
    """Keeps it in the list of those that are open for as long as it is. Safe to repeat."""
    key = Key(_list_of(approvals=wait.kind == "approval"), f"{sort_at(wait.opened)}#{wait.id}")
    if wait.open:
        table.put(key, Record(expires=int(wait.deadline)))
    else:
        table.delete(key)


def oldest(table: Table, limit: int, *, approvals: bool) -> list[str]:
    listed = table.some(Record, _list_of(approvals=approvals), limit)
    return [key.sort.partition("#")[2] for key, _ in listed]


def _list_of(*, approvals: bool) -> str:
    return "waiting#approver" if approvals else "waiting#requester"
