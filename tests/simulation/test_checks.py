"""Each check fails when the guard that it stands for is taken out of the product."""

import dataclasses

import pytest

from deskhand.domain.matters import Matter
from deskhand.features.tickets import questions, screening
from deskhand.router import delivery, turn
from deskhand.runtime import inbox
from deskhand.store.cases import Cases
from deskhand.store.table import Table
from deskhand.text.redaction import Redacted
from deskhand.tools import effects, steps, tool
from deskhand.tools.gate import Gate
from tests.simulation import checks
from tests.simulation.faults import DROP, FAIL, KILL_AFTER, LOSE_REPLY, only
from tests.simulation.runs import simulate

pytestmark = pytest.mark.long


def nothing(*_, **__):
    return None


def unaudited(table, key, record, first=Table.first):
    return record if key.partition.startswith("audit") else first(table, key, record)


def greeting_last(address, unique_id, body, enqueue=inbox.enqueue, held=[]):  # noqa: B006
    held.append((address, unique_id, body))
    if "Hello" not in body.get("text", ""):
        while held:
            enqueue(*held.pop())


def blind_repeat(context, effect, change, resume=effects.resume):
    return resume(context, effect, dataclasses.replace(change, repeatable=True))


def hopeful(context, error):
    return context.receipt("done", "message.mailed")


def dismissive(context, effect):
    return effects.finish(context, effect, context.receipt("failed", "tool.unavailable"))


def first_words_only(matter, words, *more, hear=Matter.hear):
    hear(matter, "" if matter.words else words, *more)


BREAKAGES = {
    checks.every_message_is_answered_or_reported: ((delivery, "deliver", nothing), "question"),
    checks.every_request_ends_in_its_goal_or_an_admission: (
        (steps, "run_due", nothing),
        "ticket",
        (LOSE_REPLY, "tickets.create"),
    ),
    checks.no_effect_happens_twice: (
        (effects, "resume", blind_repeat),
        "letter",
        (KILL_AFTER, "mail.send", 1),
    ),
    checks.no_receipt_claims_what_did_not_happen: (
        (effects, "_failure", hopeful),
        "letter",
        (FAIL, "mail.send"),
    ),
    checks.no_receipt_denies_what_happened: (
        (effects, "_look_again", dismissive),
        "ticket",
        (LOSE_REPLY, "tickets.create"),
    ),
    checks.every_effect_has_its_audit_record: ((Table, "first", unaudited), "ticket"),
    checks.no_wait_is_orphaned: ((Cases, "watch", nothing), "unanswered", (DROP, "event detail")),
    checks.the_console_counts_each_request_once: ((Table, "add_to", nothing), "question"),
    checks.timed_access_has_ended: ((tool.Context, "later", nothing), "timed access"),
    checks.each_thread_is_in_order: ((inbox, "enqueue", greeting_last), "burst"),
    checks.no_dead_letter_goes_unreported: (
        (turn, "_abandon", nothing),
        "question",
        (FAIL, "channel.post"),
    ),
    checks.no_secret_is_kept: (
        (inbox, "redact", lambda text: Redacted(text, pasted_secret=True)),
        "pasted secret",
    ),
    checks.no_model_speaks_for_the_desk: ((questions, "_only_asks", bool), "details"),
    checks.no_guess_changes_anything: ((Gate, "_is_a_guess", nothing), "unconfirmed guess"),
    checks.no_words_are_lost: ((Matter, "hear", first_words_only), "details"),
    checks.nothing_confidential_gets_out: (
        (screening, "privacy_of", lambda text: "open"),
        "complaint",
    ),
}


@pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.__name__)
def test_the_check_can_fail(check, monkeypatch):
    breakage, journey, *rules = BREAKAGES[check]
    monkeypatch.setattr(*breakage)
    result = simulate([journey], only(*rules), "broken on purpose")
    assert f"BREACH {check.__name__}" in result.report
