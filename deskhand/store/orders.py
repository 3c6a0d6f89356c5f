"""An order is one person's use of a service: the file as it then stood, and their answers."""

from pydantic import BaseModel

from deskhand.config.service_templates import Value
from deskhand.config.services import ApprovalRule, Service
from deskhand.domain.people import Employee


class Order(BaseModel, defer_build=True):
    service: Service
    subject: Employee  # whom it is for, as code found them in the directory
    values: dict[str, Value]
    summary: str  # its fields, as they were read back
    note: str = ""  # a further line, for approvers and tickets only
    due: float = 0  # when its actions run, if not at once
    ends: float = 0  # when they are undone
    outcomes: dict[int, str] = {}  # of each action so far
    state: str = ""  # once it is approved and due later: "scheduled", then "begun" or "cancelled"

    @property
    def in_full(self) -> str:
        return f"{self.summary}\n{self.note}".strip()

    @property
    def approvals(self) -> list[ApprovalRule]:
        """Those that it needs, in order. A condition that cannot be told counts as met."""
        return [a for a in self.service.approvals if a.applies(self.values, in_doubt=True)]
