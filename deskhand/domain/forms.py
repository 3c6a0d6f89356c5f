"""What a request needs to know. An engine fills the fields in, and the person can correct them."""

from datetime import date, timedelta
from typing import Any, Literal

from deskhand.domain.base import Frozen

type FieldKind = Literal[
    "text",  # a whole message can be its value
    "line",  # a short text, such as a name
    "subject",
    "choice",
    "period",
    "ticket",
    "number",
    "date",
    "yes_no",
    "colleague",  # a name or an address, which code then finds in the directory
]
# How long something is wanted for: up to a last day, or for a length of time.
type Period = Literal["no_end", "unclear"] | date | timedelta

# Arguments that a service takes besides its fields.
NOTE = "$note"  # what they wrote that no field holds
TYPED = "$typed"  # their latest reply, for the choices that no engine knows


class FormField(Frozen):
    name: str
    kind: FieldKind
    label: str = ""  # as a read-back calls it
    about: str = ""  # for Claude
    choices: dict[str, tuple[str, ...]] = {}  # each value, and what else people call it
    lasting: bool = False  # what they said in an earlier matter still holds, as with a platform


class FormLine(Frozen):
    """One thing that the desk understood, as a read-back shows it."""

    label: str
    value: str
    button: str = ""  # corrects it
    blank: dict[str, Any] = {}  # the arguments with which the tool asks for it again
