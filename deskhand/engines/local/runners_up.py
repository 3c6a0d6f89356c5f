"""What a draft may be instead: something that the desk can do itself, or a security report."""

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.menu import Menu, is_doable
from deskhand.engines.local.services import ServiceFinder

WORTH_A_BUTTON = 0.27
_WORTH_REPORTING = 0.2  # a report that waits in an ordinary queue costs more than a needless button
_IN_PASSING = 0.43  # for a service, in a fault or in one sentence
_HEAD_START = 0.07
_SENTENCES, _BRIEF_WORDS = 6, 50


def runner_up(menu: Menu, services: ServiceFinder, words: str, *, wish: bool) -> Intent | None:
    """`words` are all of theirs about it. One sentence can say it, so each is read alone too."""
    texts = dict.fromkeys([words, *grammar.sentences(words)[-_SENTENCES:]])
    readings = [each for each in menu.read(*texts) if each.english]
    scored = [
        (reading.support_for(intent), intent)
        for reading in readings
        for intent, _ in reading.ranked
        if intent.route == "security" or is_doable(intent)
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    for support, intent in scored:
        if intent.route == "security" and support >= max(_WORTH_REPORTING, score - _HEAD_START):
            return intent
    # News opens with what it is about, and goes on with what is needed for it.
    stretches = [*(c.text for c in grammar.clauses(words)[:1]), *texts]
    brief = len(words.split()) <= _BRIEF_WORDS
    near = (services.near_miss(text, _IN_PASSING) for text in stretches if brief)
    service = next(filter(None, near), None) or (services.near_miss(words) if wish else None)
    return service or (best if score >= WORTH_A_BUTTON else None)
