"""Reads a message that leans on the one before it, and rewrites it to stand alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from deskhand.domain.decisions import Exchange, Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.menu import Menu, Reading, topic_words

_MAX_TOPIC_WORDS = 40  # so that a chain of follow-ups does not grow without end
_MAX_FOLLOW_UP_WORDS = 12
_CHAT_SCORE = 0.5  # "how are you?" has no topic either, and is no follow-up
_COUNTERPART = 0.45  # how alike "France" and "Germany" must be for one to replace the other
_BOTH_NAMES = 0.25
_ANOTHER = " What about "


@dataclass(frozen=True)
class FollowUp:
    intent: Intent
    text: str
    topic: str = ""  # it helps to find the page, but not the lines


def follow_up(menu: Menu, alone: Reading, history: Sequence[Exchange]) -> FollowUp | None:
    """The message with the topic that it left out, or None if it is complete."""
    if not (reading := _completed(menu, alone, history)):
        return None
    topic, _, other = reading.text.rpartition(_ANOTHER)
    if topic and reading.intent is menu.knowledge:
        return FollowUp(reading.intent, other, topic)
    return FollowUp(reading.intent, reading.text)


def _completed(menu: Menu, alone: Reading, history: Sequence[Exchange]) -> Reading | None:
    said = (entry for entry in reversed(history) if entry.role == "employee")
    # Thanks in between do not change the subject.
    earlier = next((entry for entry in said if entry.route not in (None, "smalltalk")), None)
    if not earlier or len(alone.text.split()) > _MAX_FOLLOW_UP_WORDS:
        return None
    if alone.intent.route == "security" and alone.sure:
        return None
    if earlier.route == "outage_status":  # later words only ask how long it will last
        earlier = next(entry for entry in history if entry.role == "employee")
    topic = " ".join(earlier.text.split()[:_MAX_TOPIC_WORDS])
    addition = grammar.continuation(alone.text)
    is_chat = alone.intent.route in ("smalltalk", "out_of_scope") and alone.score >= _CHAT_SCORE
    if is_chat and not grammar.is_modifier(addition):
        return None
    # "By when do I have to…?" opens like "for contractors?", but it is a whole question.
    if addition and grammar.is_modifier(addition) and not _is_fragment(addition):
        addition = ""
    if addition and (alone.text.endswith("?") or not alone.acts or earlier.route != "knowledge"):
        return _continued(menu, topic, earlier, addition)
    if not _leans_back(alone.text):
        return None
    text = grammar.joined(topic, alone.text)
    if alone.acts:
        return replace(alone, text=text)
    if earlier.route == "out_of_scope":
        return None
    together, before = menu.read(text, topic)
    if grammar.is_question(alone.text):
        return menu.as_search(together)
    # The earlier words outweigh the new ones, so the same effect again is only a guess.
    return replace(together, doubted=together.intent is before.intent)


def _leans_back(text: str) -> bool:
    """A question or an order with a pronoun, or nothing, in place of its topic."""
    opening = next((c.text for c in grammar.clauses(text) if not grammar.is_phrase(c.text)), "")
    if grammar.is_statement(opening):
        return False
    return grammar.points_back(opening) or grammar.lacks_topic(opening)


def _is_fragment(text: str) -> bool:
    return grammar.is_condition(text) or grammar.is_phrase(text)


def _continued(menu: Menu, topic: str, earlier: Exchange, addition: str) -> Reading | None:
    before, added = menu.read(topic, addition)
    asked = earlier.route in ("knowledge", "out_of_scope")
    if not asked and added.acts and added.intent.route == "workflow":
        return added  # "give me Figma", then "and a monitor"
    span = _counterpart(menu, before, addition, asked)
    if span:
        text = topic[: span[0]] + addition + topic[span[1] :]
    elif grammar.is_modifier(addition):
        text = f"{topic.rstrip(' ?.!')} {addition}?"
    else:
        text = f"{topic}{_ANOTHER}{addition}?"
    [reading] = menu.read(text)
    if earlier.route == "out_of_scope":
        return reading if span or grammar.is_modifier(addition) else None
    # With nothing replaced, the text still holds the earlier request, which must not run again.
    return reading if span and not asked else menu.as_search(reading)


def _counterpart(menu: Menu, before: Reading, addition: str, asked: bool) -> tuple[int, int] | None:
    """The stretch of the earlier text whose place the addition takes."""
    tokens = list(re.finditer(r"[\w'’-]+", before.text))[1:]
    size, modifier = len(addition.split()), grammar.is_modifier(addition)
    kept = set() if asked else topic_words(before.intent)
    lengths = (size, size + 1) if asked or modifier else (1,)
    spans = [
        (first.start(), last.end())
        for length in lengths
        for first, last in zip(tokens, tokens[length - 1 :], strict=False)
        if grammar.content_words(last[0]) - kept
        and grammar.is_modifier(first[0]) == modifier
        and (length == 1 or _is_light(first[0]) == _is_light(addition.split()[0]))
    ]
    stretches = [before.text[start:end] for start, end in spans]
    fits = [
        likeness + _BOTH_NAMES * (_is_name(stretch) and _is_name(addition))
        for stretch, likeness in zip(stretches, menu.likeness(addition, stretches), strict=True)
    ]
    # A request names one thing, so something in it has to give way; a question may only narrow.
    if not fits or ((asked or modifier) and max(fits) < _COUNTERPART):
        return None
    return spans[fits.index(max(fits))]


def _is_light(word: str) -> bool:
    return not grammar.content_words(word)


def _is_name(text: str) -> bool:
    return all(word[0].isupper() or _is_light(word) for word in text.split())
