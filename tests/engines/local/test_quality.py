"""The figures in docs/routing.md. Run with -n0 -s to print them."""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import pytest

from deskhand.cli.evaluation import label_of
from deskhand.domain.decisions import Unrouted
from deskhand.engines.local.spelling import words

DATA = Path(__file__).parents[2] / "data"
IDLE = ("smalltalk", "out_of_scope")
ACTS = ("action", "workflow", "human", "security", "cancel")
NO_NEED = ("alert", "empty", "unreadable")


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def unseen(router, intents, shared):
    """Each row's label and decision, less the rows that happen to equal an example."""
    known = {tuple(words(text)) for intent in intents for text in intent.examples}
    return [
        (row["route"], router.classify(Unrouted(text=row["text"])))
        for row in (*read(shared / "data" / "routing.jsonl"), *read(DATA / "routing.jsonl"))
        if tuple(words(row["text"])) not in known
    ]


def test_mean_recall_on_new_wordings(unseen):
    hits = defaultdict(list)
    for expected, decision in unseen:
        hits[expected].append(label_of(decision.requests[0]) == expected)
    recall, unsure = mean(map(mean, hits.values())), mean(d.unsure for _, d in unseen)
    print({name: f"{mean(hit):.2f} of {len(hit)}" for name, hit in sorted(hits.items())})
    print(f"{len(unseen)} rows, mean recall {recall:.3f}, unsure {unsure:.3f}")
    assert recall >= 0.91
    assert unsure < 0.1


def test_idle_talk_rarely_has_an_effect(unseen):
    acted = [
        not decision.unsure and any(r.route in ACTS for r in decision.requests)
        for expected, decision in unseen
        if expected in IDLE
    ]
    print(f"{sum(acted)} of {len(acted)} had an effect")
    assert mean(acted) < 0.01


def is_searched(decision):
    if decision.unsure:
        return any(request.route in ("knowledge", "fault") for request in decision.requests)
    return all(r.route in ("knowledge", "fault", "out_of_scope") for r in decision.requests)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("tts-handbook", 0.977), ("sharc-policy", 0.99), ("techqa", 0.97), ("wixqa", 0.962)],
)
@pytest.mark.long
def test_real_questions_are_searched_and_nothing_else(router, shared, name, floor):
    rows = read(shared / "data" / "answers" / name / "questions.jsonl")
    searched = mean(is_searched(router.classify(Unrouted(text=row["question"]))) for row in rows)
    print(f"{name}: {searched:.3f} of {len(rows)}")
    assert searched >= floor


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module", params=["subject", "whole"])
def tickets(request, shared):
    """Each labelled ticket's text and labels. Rows count from 1, after the header."""
    export = table(shared / "data" / "tickets" / "history.csv")

    def text(ticket):
        subject, description = ticket["Short description"].strip(), ticket["Description"].strip()
        if request.param == "subject":
            return subject
        return description if description.startswith(subject) else f"{subject}\n{description}"

    return [(text(export[int(row["row"]) - 1]), row) for row in table(DATA / "ticket_needs.csv")]


@pytest.mark.long
def test_real_tickets_get_a_next_step_that_fits(router, wired, tickets):
    hits, exact, false_reports = defaultdict(list), [], 0
    for text, row in tickets:
        decision = router.classify(Unrouted(text=text))
        need, label = row["need"], label_of(decision.requests[0])
        # The labels are older than the services, each of which takes one kind of request.
        label = "request" if label in wired.config.services.keys() - {"app_account"} else label
        fitting = ("fault",) if need in NO_NEED else (need, row["also_fits"])
        hits[need].append(label in fitting)
        if need not in NO_NEED:
            exact.append(label == need)
            false_reports += label == "security" != need and not decision.unsure
    overall = mean(hit for need in hits if need not in NO_NEED for hit in hits[need])
    print({need: f"{mean(hit):.2f} of {len(hit)}" for need, hit in sorted(hits.items())})
    print(f"{overall:.3f} of {len(exact)} fit, {mean(exact):.3f} by the first label alone")
    print(f"{false_reports} false security reports")
    assert overall >= 0.8
    assert not [need for need, hit in hits.items() if len(hit) >= 10 and mean(hit) < 0.65]
    assert false_reports <= 1


@pytest.mark.long
def test_real_tickets_are_open(screen, tickets):
    found = Counter(screen.privacy(text) for text, _ in tickets)
    print(found)
    assert found["open"] >= 0.985 * len(tickets)


def test_the_screen_misses_few_personal_matters(screen):
    rows = read(DATA / "privacy.jsonl")
    found = Counter((row["privacy"], screen.privacy(row["text"])) for row in rows)
    print(found)
    assert found["confidential", "open"] <= 2
    assert found["open", "confidential"] == 0
    assert found["open", "unclear"] <= 4
