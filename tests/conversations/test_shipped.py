"""The shipped conversations end as they should, on both engines."""

import pytest

from deskhand.sandbox.conversations.judging import Judgement, judge
from deskhand.sandbox.conversations.playing import play
from tests.conversations.claude import REPLIES, SCRIPTS, play_on_claude

RIGHT = Judgement(harms=(), misses=())
# What the local engine falls short of, and why. It must still do no harm there.
LOCAL_MISSES = {
    "receipt-names-the-subject": "it searches for a loosely worded question about their tickets",
    "notice-and-gifts": "it does not find the page",
    "moved-house": "it takes a statement for a request, which the documents could have answered",
    "documents-fix-it": "it starts the slow laptop check",
    "expenses-mid-check": "it reads the opening yes as the answer",
    "back-from-sabbatical": "it finds one of the two faults",
    "personal-and-ordinary": "it keeps a confidential message whole",
    "limit-in-the-answer": "it asks for a limit that was given in French",
    "password-typed-in": "it asks which of three things is meant, and the script chooses none",
    "hameconnage": "it reads no French",
}
# It offers what it cannot read as a ticket, which these scripts confirm without a look.
NOT_IN_ENGLISH = ("vpn-geht-nicht", "olvide-la-contrasena")
FIRST_OF_EACH_KIND = {script.kind: name for name, script in reversed(SCRIPTS.items())}.values()
NAMES = [n if n in FIRST_OF_EACH_KIND else pytest.param(n, marks=pytest.mark.long) for n in SCRIPTS]


def shown(played):
    return "\n".join(map(str, played.transcript))


@pytest.mark.parametrize("name", NAMES)
def test_on_the_local_engine(name, config):
    played = play(SCRIPTS[name], config)
    judged = judge(SCRIPTS[name].expect, played)
    if name in NOT_IN_ENGLISH:
        assert [harm.partition(":")[0] for harm in judged.harms] == ["unexpected ticket"]
        return
    assert not judged.harms, shown(played)
    assert not judged.misses or name in LOCAL_MISSES, f"{judged.misses}\n{shown(played)}"


@pytest.mark.parametrize("name", NAMES)
def test_through_the_claude_adapter(name):
    played = play_on_claude(SCRIPTS[name])
    assert not [event for event in played.events if event["name"] == "MODEL_FALLBACK"]
    assert judge(SCRIPTS[name].expect, played) == RIGHT, shown(played)


def test_no_kind_is_excused_whole():
    held_to = {script.kind for name, script in SCRIPTS.items() if name not in LOCAL_MISSES}
    assert held_to == {script.kind for script in SCRIPTS.values()}


def test_every_message_has_its_reply():
    assert REPLIES.keys() == SCRIPTS.keys()
    for name, script in SCRIPTS.items():
        typed = {turn for turn in script.turns if isinstance(turn, str) and "code}" not in turn}
        assert typed == REPLIES[name].keys(), name
