"""Whatever is open, the local engine can read whatever comes next."""

import random
from datetime import date

from deskhand.domain.decisions import Exchange, OpenMatter, OpenQuestion, Unrouted
from tests.conversations.claude import SCRIPTS

MESSAGES = [turn for each in SCRIPTS.values() for turn in each.turns if isinstance(turn, str)]
STATES = [
    ("knowledge", "", "", OpenQuestion(kind="choice")),
    ("fault", "", "", OpenQuestion(kind="details", about="question")),
    ("request", "", "", OpenQuestion(kind="details", about="preview")),
    ("app_account", "", "", OpenQuestion(kind="field", target="app_account")),
    ("fault", "", "IT-7", None),
    ("fault", "", "IT-8", OpenQuestion(kind="agent")),
    ("security", "", "INC-1", None),
    ("outage_status", "", "", None),
    ("workflow", "equipment_request", "", OpenQuestion(kind="details", about="read_back")),
    ("action", "request_access", "", OpenQuestion(kind="field", target="request_access")),
    (
        "action",
        "leave_request",
        "",
        OpenQuestion(
            kind="field", target="leave_request", about="amount", first_day=date(2031, 5, 20)
        ),
    ),
]


def some_matter(pick, name):
    route, target, ticket, awaits = pick.choice(STATES)
    said = pick.choice(MESSAGES)
    history = [Exchange(role="employee", text=said, route=route)]
    return OpenMatter(
        id=name, route=route, target=target, ticket=ticket, awaits=awaits, history=history
    )


def test_every_request_has_words_and_names_only_matters_that_are_open(router):
    pick = random.Random(7)
    for text in MESSAGES:
        matters = [some_matter(pick, name) for name in "ab"[: pick.randint(1, 2)]]
        requests = router.classify(Unrouted(text=text, matters=matters)).requests
        assert requests and all(request.words for request in requests), text
        named = {name for r in requests for name in (r.matter, r.perhaps_about, r.follows)}
        assert named <= {"", *(matter.id for matter in matters)}, text
