"""Which service file a text asks for.

Services stay out of the fitted classifier. They have few examples and there can be hundreds, so
each is compared with the text afterwards, and must be closer than the desk's own examples are.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from deskhand.domain.decisions import Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Classifier, Embed, Scores, index_for
from deskhand.engines.local.menu import Menu, Reading, is_carrier, is_general
from deskhand.engines.local.periods import without_days
from deskhand.text import phrases

_CANDIDATES = 6
_SPELLING_WEIGHT = 0.3
_NAMED_BONUS = 0.15  # it names one of the service's choices
_LEAST = 0.52
_UNLISTED = 0.1  # more, if it names none of them
# Less where it would otherwise only be filed, and more where it reads as something broken.
_REQUEST_DISCOUNT, _FAULT_MARGIN, _PLAINLY_BROKEN = 0.1, 0.4, 0.3
_WORTH_A_BUTTON = 0.35
_LEAST_IF_WISHED, _LEAST_IF_UNLISTED = 0.35, 0.47
_CLEAR_LEAD, _UNRIVALLED = 0.1, 0.08  # less, where nothing of the desk's own comes near
_LEAD = 0.03
_QUESTION_LEAD = 0.1  # "how do I…" is for the documents
_PLAINLY_DOCUMENTED = 0.7
_GENERAL_LEAD = 0.15  # of a request in general over a service
_COVERED = 0.8  # the cosine at which one of the desk's own examples is the service's too
_LIKE_AN_EXAMPLE = 0.82
_SURE = 1.0
_SPEAKER = re.compile(r"\b(?:i|my|me)\b", re.I)
_ADDRESS = re.compile(r"\S+@\S+\w")


@dataclass(frozen=True)
class Candidate:
    intent: Intent
    rows: slice  # of its examples
    score: float
    least: float
    named: str  # the words that name one of its choices, if any


class ServiceFinder:
    def __init__(self, intents: Sequence[Intent], menu: Menu, embed: Embed) -> None:
        self._services = [intent for intent in intents if intent.from_file]
        self._menu, self._embed = menu, embed
        groups = [(*map(without_days, each.examples), each.label) for each in self._services]
        self._names = [_choices(each) for each in self._services]
        self._starts = np.cumsum([0, *map(len, groups)])
        self._index = index_for(groups, embed) if groups else None
        # Every service is a request, so the examples of a request in general are no rivals.
        self._rivals = np.array([(i.route, i.target) != ("request", "") for i in menu.owners])

    def nearest(self, text: str, count: int) -> list[str]:
        return [candidate.intent.target for candidate in self._candidates(text, count)]

    def near_miss(self, text: str, least: float = _WORTH_A_BUTTON) -> Intent | None:
        """The service that an ordinary request may be for after all."""
        close = (c for c in self._candidates(text, _CANDIDATES) if c.score >= least)
        return next((candidate.intent for candidate in close), None)

    def claim(self, reading: Reading) -> Reading:
        """The same reading, or the one in which a service comes first."""
        intent, text = reading.intent, reading.text
        for_people = is_carrier(intent) and intent.route != "cancel" and reading.sure
        if not self._index or not reading.english or grammar.is_hypothetical(text):
            return reading
        # A report is told. An order that names a service's own choice is for that service.
        ordered = intent.route == "security" and all(
            grammar.is_demand(clause.text) for clause in grammar.clauses(text)
        )
        if for_people and not ordered:
            return reading
        best = self._candidates(text, _CANDIDATES)[0]
        if for_people and not best.named:
            return reading
        examples = best.intent.examples
        if grammar.is_refusal(text) and not any(map(grammar.is_refusal, examples)):
            return reading
        asks = grammar.is_open_question(text) and not grammar.is_demand(text)
        documented = intent.route == "knowledge" and reading.score >= _PLAINLY_DOCUMENTED
        if asks and (documented or not _SPEAKER.search(text)):
            return reading  # "what is BitLocker?" is for the documents
        alike = not (asks or best.named) and best.score >= _LIKE_AN_EXAMPLE
        if alike and best.score >= self._rival(text, best) + _CLEAR_LEAD:
            return _claimed(reading, best.intent)
        unlisted = best.score >= max(_LEAST_IF_UNLISTED, reading.score)
        if _is_wish(reading, best.intent) and (best.named or unlisted):
            rival, least = 0.0, _LEAST_IF_WISHED
        else:
            rival = self._rival(text, best)
            least = best.least - _REQUEST_DISCOUNT * (
                is_general(intent) and intent.route != "fault"
            )
            if intent.route == "fault" and reading.score >= _PLAINLY_BROKEN:
                least += _FAULT_MARGIN * reading.score
            elif best.score - rival >= _CLEAR_LEAD:
                least -= _UNRIVALLED
        asks_how = asks and not any(map(grammar.is_open_question, examples))
        if best.score < max(least, rival + _LEAD + _QUESTION_LEAD * asks_how):
            return reading
        if asks and intent.route == "knowledge" and best.score < reading.score + _QUESTION_LEAD:
            return reading
        # One word, such as a department's, names a choice by chance more often than two do.
        plainly_named = " " in best.named or (best.named and best.score >= _LEAST + _UNLISTED)
        vague = intent.route == "request" and not plainly_named
        if vague and best.score < reading.score - _GENERAL_LEAD:
            return reading  # it is offered as a button instead
        return _claimed(reading, best.intent)

    def _candidates(self, text: str, count: int) -> list[Candidate]:
        if not self._index:
            return []
        closeness = self._to_examples(text)
        scores = np.maximum.reduceat(closeness, self._starts[:-1])
        firsts = [phrases.mentions(text, names)[:1] for names in self._names]
        # Its examples need not know a thing's name, so a name of two words makes a candidate too.
        naming = [any(" " in text[m.start : m.end] for m in first) for first in firsts]
        places = np.argsort(-(scores + naming))[:count]
        named = [firsts[place] for place in places]
        # "The finance folder" names a folder, and not the mailbox that is called finance.
        longest = max((m.end - m.start for found in named for m in found), default=0)
        found = []
        for place, mentions in zip(places, named, strict=True):
            intent, rows = self._services[place], slice(*self._starts[place : place + 2])
            score, least = scores[place], _LEAST + _UNLISTED * bool(_choices(intent))
            chosen = ""
            for mention in (m for m in mentions if m.end - m.start == longest):
                # Its examples need not know the company's own names.
                plain = f"{text[: mention.start]}it{text[mention.end :]}"
                score = max(score, self._to_examples(plain)[rows].max()) + _NAMED_BONUS
                least, chosen = _LEAST, text[mention.start : mention.end]
            found.append(Candidate(intent, rows, float(score), least, chosen))
        return sorted(found, key=lambda candidate: -candidate.score)

    def _to_examples(self, text: str) -> Scores:
        """Dates and addresses are fields, and so is whatever follows a demand."""
        assert self._index
        plain = _ADDRESS.sub("them", without_days(text))
        opening = [c.text for c in grammar.clauses(plain)[:1] if grammar.is_demand(c.text)]
        readings = [self._closeness(self._index, each) for each in {plain, *opening}]
        return np.max(readings, axis=0)

    def _rival(self, text: str, best: Candidate) -> float:
        assert self._index
        fitted, count = self._menu.classifier, len(self._rivals)
        closeness = self._closeness(fitted, self._menu.generalised(text))[:count] * self._rivals
        for row in np.argsort(-closeness):
            if np.vecdot(self._index.vectors[best.rows], fitted.vectors[row]).max() < _COVERED:
                return float(closeness[row])
        return 0

    def _closeness(self, index: Classifier, text: str) -> Scores:
        cosines: NDArray[np.float32] = np.vecdot(index.vectors, self._embed([text])[0])
        return (1 - _SPELLING_WEIGHT) * cosines + _SPELLING_WEIGHT * index.spelling.similarity(text)


def _claimed(reading: Reading, service: Intent) -> Reading:
    return replace(reading, ranked=((service, _SURE), *reading.ranked), doubted=False)


def _is_wish(reading: Reading, service: Intent) -> bool:
    """They want an app, by the look of it, but they name none of the catalog's."""
    apps = _choices(reading.intent)
    wants = reading.intent.target == "request_access" and apps.keys() != _choices(service).keys()
    named = {name: (name, *aliases) for name, aliases in apps.items()}
    return wants and not phrases.mentions(reading.text, named)


def _choices(intent: Intent) -> dict[str, tuple[str, ...]]:
    return next((field.choices for field in intent.fields or () if field.choices), {})
