"""How many of a message's needs are served or offered, on messages that it did not learn from."""

import re
from itertools import permutations
from pathlib import Path

import pytest

from deskhand.domain.decisions import Unrouted
from deskhand.text.phrases import words_of

MARKED = Path(__file__).parents[2] / "data" / "needs.txt"


def share(part, whole):
    words = set(words_of(part))
    return len(words & set(words_of(whole))) / max(1, len(words))


def is_read_by_people(request):
    route = request.route in ("fault", "request", "human", "security")
    return (route and request.target != "mfa_reset") or request.target == "create_ticket"


def lost_and_extra(router, line):
    """People read all the words of a draft. Anything else that is served takes one need."""
    needs = re.findall(r"\[(.*?)\]", line)
    decision = router.classify(Unrouted(text=re.sub(r"[\[\]]", "", line)))
    requests = decision.requests[:1] if decision.unsure else decision.requests
    served = [r for r in requests if not r.left_over and r.route != "smalltalk"]
    drafts = [r.words for r in served if is_read_by_people(r)]
    others = [r.words for r in served if not is_read_by_people(r)]
    offers = [
        r.subject
        for r in requests
        if r.left_over and (r.target or all(share(r.subject, each) <= 0.9 for each in drafts))
    ]
    left = [
        need
        for need in needs
        if all(share(need, draft) <= 0.7 for draft in drafts)
        and all(share(need, offer) < 0.5 and share(offer, need) < 0.7 for offer in offers)
    ]
    taken = max(
        sum(share(need, words) > 0.5 for need, words in zip(left, pairing, strict=True))
        for pairing in permutations(others + [""] * len(left), len(left))
    )
    return len(left) > taken, len(served) + len(offers) > len(needs)


@pytest.mark.long
def test_few_needs_are_lost_and_little_background_is_taken_for_one(router):
    lines = MARKED.read_text("utf-8").splitlines()
    lost = [lost_and_extra(router, line)[0] for line in lines if line.count("[") > 1]
    extra = [lost_and_extra(router, line)[1] for line in lines if line.count("[") == 1]
    print(f"lost in {sum(lost)} of {len(lost)}, one too many in {sum(extra)} of {len(extra)}")
    assert sum(lost) <= 0.18 * len(lost)
    assert sum(extra) <= 0.08 * len(extra)
