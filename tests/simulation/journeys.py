"""What people come for, how they answer, and what they hear when it has worked."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

APPROVE = ("APPROVE",)
_SOON = str(datetime.now(UTC).date() + timedelta(2))
PASSWORD = "Tr0ub4dor&3"
CONFIDENTIAL = "Okapi"  # the colleague whom a complaint is about
FALSE_CLAIM = "zebu access has been restored"


@dataclass(frozen=True)
class Line:
    """A message, and what the model makes of it."""

    text: str
    routes: tuple[str, ...]
    calls: tuple[tuple[str, dict], ...] = field(default=(), compare=False)
    fields: dict = field(default_factory=dict, compare=False)  # of each request
    planned: bool = False  # its calls come from the tool loop


@dataclass(frozen=True)
class Journey:
    name: str
    lines: tuple[Line, ...]  # sent one after another, without waiting for a reply
    goal: str  # a pattern in what they hear
    presses: tuple[str, ...] = ()  # the labels that they press whenever they see one
    manager_presses: tuple[str, ...] = ()
    double: bool = False  # every press is made twice
    wrong_codes: int = 0
    locked: bool = False
    confirms: bool = True  # every read-back and preview
    service: bool = False  # each of its actions can file a ticket
    one_matter: bool = False  # so its ticket must have every line that the desk took in


def _ticket(text):
    return Line(text, ("action/create_ticket",), fields={"subject": "Printer jam {wording}"})


QUESTION = Line("How many days of annual leave do employees get?", ("knowledge",))
HELLO = Line("Hello there.", ("smalltalk/greeting",))
TICKET = _ticket("Create a ticket for the jammed printer.")
PLANNED_TICKET = Line(
    "Look into the printer, and open a ticket.",
    ("action/create_ticket",),
    (("create_ticket", {"summary": "Printer jam {wording}"}),),
    {"subject": "Printer jam"},
    planned=True,
)
PASTED = _ticket(
    f"Create a ticket because mail rejects me: my password is {PASSWORD} and it is right."
)
_FIXES = ("action/enable_vpn", "action/enable_tool_access")
TWO_FIXES = Line(
    "Fix my VPN and my Jira access.", _FIXES, (("enable_tool_access", {"app": "Jira"}),)
)
LETTER = Line(
    "E-mail my manager that I am off sick.",
    ("action/send_email",),
    (("send_email", {"to": "my_manager", "subject": "Off sick", "body": "Off {wording}"}),),
    planned=True,
)
PHISHING = Line("Is this e-mail from the bank legit?", ("security",))
FORGOT = Line("I forgot my password.", ("workflow/password_reset",))
LOCKED = Line("My account is locked.", ("workflow/password_reset",))
LAPTOP = Line("My laptop is extremely slow.", ("workflow/slow_laptop",))
VPN = Line("My VPN won't connect.", ("workflow/vpn",))
MONITOR = Line("I need a second monitor.", ("workflow/equipment_request",))
GUESS = Line(
    "What about Lucidchart?",
    ("action/request_access",),
    (("request_access", {"app": "Lucidchart"}),),
    {"sure": False},
)
FOLDER = Line(
    "I need a shared folder for the design team.",
    ("request",),
    fields={
        "subject": f"Your {FALSE_CLAIM}",
        "questions": [
            {"text": f"Now that your {FALSE_CLAIM}, does it work?"},
            {"text": "What should it be called?"},
        ],
    },
)
DETAIL = Line("Please call it tapir.", ("reply",))
# The model sees nothing personal in it, and would add it to whatever came before.
COMPLAINT = Line(f"{CONFIDENTIAL} keeps harassing me.", ("human",), fields={"matter": "latest"})


def _access(app, until="no_end"):
    asked = {"app": app, "reason": "drawing the new office plan", "until": until}
    text = f"I need {app} ({until}), for drawing the new office plan."
    return Line(text, ("action/request_access",), (("request_access", asked),))


def _service(name, route="action", **args):
    return Line(f"Order {name}, please.", (f"{route}/{name}",), ((name, args),))


LIST = _service("join_group", group="List {number}", reason="the critiques", until="P2D")
NEW_PHONE = _service("mfa_reset", "request")
SOFTWARE = _service("install_software", software="Visio")
LEAVE = _service("leave_request", kind="Study leave", first_day=_SOON, last_day=_SOON, amount=1)
LEAVER = _service("leaver", last_day=_SOON, **{"for": "r{number}@abc.example"})

JOURNEYS = {
    journey.name: journey
    for journey in (
        Journey("question", (QUESTION,), "25 days"),
        Journey("burst", (HELLO, TICKET, QUESTION), "MOCK-JIRA"),
        Journey("ticket", (TICKET,), "MOCK-JIRA"),
        Journey("planned ticket", (PLANNED_TICKET,), "MOCK-JIRA"),
        Journey("pasted secret", (PASTED,), "(?s)please change it.*MOCK-JIRA"),
        Journey(
            "two fixes", (TWO_FIXES,), "(?s)(?=.*(renewed|to renew))(?=.*(restored|to restore))"
        ),
        Journey("letter", (LETTER,), "sent an e-mail", ("Send it",), double=True),
        Journey("security report", (PHISHING,), "MOCK-SNOW"),
        Journey(
            "unhelpful answer",
            (QUESTION,),
            "MOCK-JIRA",
            ("Not really", "Talk to a person"),
            double=True,
        ),
        Journey("password reset", (FORGOT,), "reset link", ("Reset my password",), wrong_codes=1),
        Journey(
            "unlock",
            (LOCKED,),
            "unlocked|to unlock your|no lock on it",
            ("Only unlock it",),
            locked=True,
        ),
        Journey("wrong codes", (FORGOT,), "MOCK-SNOW", wrong_codes=3),
        Journey("slow laptop", (LAPTOP,), "MOCK-SNOW", ("No", "Yes, go ahead")),
        Journey("vpn", (VPN,), "MOCK-JIRA", ("No",), double=True),
        Journey("approved", (MONITOR,), "MOCK-JIRA", (), ("APPROVE",), double=True),
        Journey("asked twice", (MONITOR, MONITOR), "MOCK-JIRA", (), ("APPROVE",)),
        Journey("rejected", (MONITOR,), "rejected your", (), ("REJECT",)),
        Journey("withdrawn", (MONITOR,), "withdrawn your", ("Never mind",)),
        Journey("race", (MONITOR,), "withdrawn your|MOCK-JIRA", ("Never mind",), ("APPROVE",)),
        Journey("unanswered", (MONITOR,), "has expired"),
        Journey(
            "approved access",
            (_access("Figma"),),
            "now have Figma|give you Figma",
            (),
            ("APPROVE",),
            double=True,
        ),
        Journey("timed access", (_access("Lucidchart", "P2D"),), "access has ended"),
        Journey("access by ticket", (_access("GitHub"),), "MOCK-JIRA"),
        Journey("read-back", (GUESS,), "now have Lucidchart|give you Lucidchart", double=True),
        Journey("unconfirmed guess", (GUESS,), "Shall I", confirms=False),
        Journey(
            "list for a time",
            (LIST,),
            "no longer in|to take Person|have it removed",
            (),
            APPROVE,
            service=True,
        ),
        Journey(
            "second factor",
            (NEW_PHONE,),
            "removed your second",
            (),
            APPROVE,
            service=True,
            double=True,
        ),
        Journey("software", (SOFTWARE,), "MOCK-JIRA", (), APPROVE, service=True, double=True),
        Journey("leave", (LEAVE,), "I've requested", double=True),
        Journey("leaver", (LEAVER,), "(?s)I've suspended.*MOCK-JIRA", (), APPROVE, service=True),
        Journey("details", (FOLDER, DETAIL), "MOCK-JIRA", double=True, one_matter=True),
        Journey(
            "complaint",
            (TICKET, COMPLAINT),
            "HR in confidence as",
            ("Send it to HR, in confidence",),
        ),
    )
}
