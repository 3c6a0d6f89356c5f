"""Reads a typed reply against a few choices. The words come from the text catalog.

This is never used for routing, and no model takes part: consent must be plain.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from deskhand.config.texts import Texts

type Words = tuple[str, ...]
type Options = Mapping[str, Sequence[str]]  # each choice's phrases

_NEGATED = {"yes": "no", "approve": "reject", "confirm": "drop", "fixed": "not_fixed"}
_NEGATION_FOLLOWS = ("de", "fr")  # "funktioniert nicht", "marche pas"
_NEGATION, _DOUBT, _FILLER, _BREAK, _OTHER = "!not", "!doubt", "!filler", "!break", "!other"


@dataclass(frozen=True)
class ReplyReading:
    choice: str = ""  # empty unless exactly one is meant
    plain: bool = False  # the reply holds nothing that we did not understand


@dataclass(frozen=True)
class Mention[T]:
    of: T
    start: int
    end: int


def read_reply(text: str, options: Options, texts: Texts) -> ReplyReading:
    if is_question(text, texts):
        return ReplyReading()
    marks = list(_mark(words_of(text), options, texts))
    plain = _OTHER not in marks and any(mark not in (_FILLER, _BREAK) for mark in marks)
    meant = set(_meanings(marks, options, texts.language, bare_negation=True))
    if _DOUBT in marks or len(meant) != 1:
        return ReplyReading(plain=plain)
    return ReplyReading(meant.pop(), plain)


def mentioned(text: str, options: Options, texts: Texts) -> str:
    """The one choice that a longer message states in passing, if any."""
    marks = list(_mark(words_of(text), options, texts))
    meant = set(_meanings(marks, options, texts.language, bare_negation=False))
    return meant.pop() if len(meant) == 1 and _DOUBT not in marks else ""


def names_one(text: str, labels: Mapping[str, str], texts: Texts) -> str:
    """The one choice whose label holds all that a reply says, as "help desk" or "ok, send it"."""
    agreeing = {
        word
        for key in ("yes", "confirm")
        for phrase in texts.words(key)
        for word in words_of(phrase)
    }
    said = {word for word in words_of(text) if word[0].isalnum() or word == "?"}
    said -= {*texts.words("filler"), *texts.words("joining"), *agreeing}
    fitting = [name for name, label in labels.items() if said and said <= set(words_of(label))]
    refuses = not said.isdisjoint([*texts.words("negation"), *texts.words("no")])
    return fitting[0] if len(fitting) == 1 and not refuses else ""


def echoes(text: str, choice: str, asked: str, labels: Mapping[str, str], texts: Texts) -> bool:
    """A yes that only repeats the question or its button, as in "yes, ask for both"."""
    words = [word for word in words_of(text) if word[0].isalnum()]
    if not choice or not words or words[0] not in texts.words("yes"):
        return False
    question = " ".join(re.findall(r"[^.?\n]*\?", asked)[-1:])
    others = " ".join(label for name, label in labels.items() if name != choice)
    known = {*words_of(labels[choice]), *texts.words("filler"), *texts.words("pronoun")}
    return set(words[1:]) <= known | set(words_of(question)) - set(words_of(others))


def agrees(text: str, options: Options, texts: Texts) -> bool:
    """Whether a longer message opens with a plain yes, or ends by plainly saying to go ahead, and
    holds no doubt, no question and no "but"."""
    marks = list(_mark(words_of(text), options, texts))
    if is_question(text, texts) or not {_DOUBT, "drop"}.isdisjoint(marks):
        return False
    joints = "|".join(map(re.escape, texts.words("joining")))
    first, *rest = re.split(rf"[.,;!]+(?=\s)|\n|\s(?:{joints})\s", text.strip(), flags=re.I)
    agreeing = {"confirm": options.get("confirm", ())}
    if rest and read_reply(rest[-1], agreeing, texts) == ReplyReading("confirm", plain=True):
        return True
    said = words_of(first)  # a lone "ok" may only be a way to begin
    opens = not set(said[:1]).isdisjoint(texts.words("yes")) or len(said) > 2
    yes = opens and read_reply(first, agreeing, texts) == ReplyReading("confirm", plain=True)
    objects = {*texts.words("conjunction"), *texts.words("negation")} - {*texts.words("joining")}
    return yes and objects.isdisjoint(words_of(text))


def has_sentence(text: str, phrases: Sequence[str], texts: Texts) -> bool:
    """Whether a sentence of the message is plainly one of these phrases, and nothing doubts it."""
    options = {"it": phrases}
    readings = (read_reply(each, options, texts) for each in re.split(r"(?<=[.?!])\s|\n", text))
    doubts = _DOUBT in _mark(words_of(text), options, texts)
    return not doubts and ReplyReading("it", plain=True) in readings


def is_question(text: str, texts: Texts) -> bool:
    words = words_of(text)
    return "?" in words or not set(words[:1]).isdisjoint(texts.words("question_start"))


def mentions[T](text: str, things: Mapping[T, Sequence[str]]) -> list[Mention[T]]:
    """In the order of the text. Longer names win, so that "Claude Code" is not also "Claude"."""
    names = [(name, thing) for thing in things for name in things[thing] if name.strip()]
    if not _pattern_of(*(name for name, _ in names)).search(text):
        return []
    found: list[Mention[T]] = []
    taken: set[int] = set()
    for name, thing in sorted(names, key=lambda pair: -len(pair[0])):
        for match in _pattern_of(name).finditer(text):
            if taken.isdisjoint(span := range(*match.span())):
                taken.update(span)
                found.append(Mention(thing, *match.span()))
    return sorted(found, key=lambda mention: mention.start)


@lru_cache(maxsize=4096)
def _pattern_of(*names: str) -> re.Pattern[str]:
    either = "|".join(r"[\s-]?".join(map(re.escape, name.split())) for name in names)
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.I)


def named_in[T](text: str, things: Mapping[T, Sequence[str]]) -> list[T]:
    return list(dict.fromkeys(mention.of for mention in mentions(text, things)))


def as_called(name: str, aliases: Sequence[str], text: str) -> str:
    """A name with the other one that the text knows it by, as in "ERP (SAP)"."""
    names = (alias for alias in aliases if not alias.islower())
    others = {alias: [alias] for alias in names if alias.casefold() not in name.casefold()}
    used = named_in(text, {**others, name: [name]})
    return f"{name} ({used[0]})" if used and name not in used else name


def gist(text: str, texts: Texts) -> frozenset[str]:
    """The words that say what a request is about."""
    empty = {word for key in ("filler", "asking") for word in texts.words(key)}
    return frozenset(word for word in words_of(text) if word[0].isalnum()) - empty


def words_of(text: str) -> Words:
    return tuple(re.findall(r"\w+|[^\w\s]", re.sub("['’`]", "", text.casefold())))


_phrase_words = lru_cache(maxsize=4096)(words_of)


def _mark(words: Words, options: Options, texts: Texts) -> Iterator[str]:
    """Replace each phrase, longest first, by its choice or its part in the sentence."""
    parts = {
        _FILLER: texts.words("filler"),
        _NEGATION: texts.words("negation"),
        _DOUBT: texts.words("doubt"),
        _BREAK: [*texts.words("conjunction"), *'.,;:!?-–—()"*'],
        **options,
    }
    known = {_phrase_words(phrase): part for part, phrases in parts.items() for phrase in phrases}
    longest, position = max(map(len, known)), 0
    while position < len(words):
        spans = (words[position : position + size] for size in range(longest, 0, -1))
        phrase = next((span for span in spans if span in known), None)
        yield known[phrase] if phrase else _OTHER
        position += len(phrase) if phrase else 1


def _meanings(
    marks: list[str], options: Options, language: str, *, bare_negation: bool
) -> Iterator[str]:
    refusal = next((choice for choice in _NEGATED.values() if choice in options), None)
    for clause in (part.split() for part in " ".join(marks).split(_BREAK)):
        choices = [(place, mark) for place, mark in enumerate(clause) if mark in options]
        for place, choice in choices:
            # "Yes not" and "approve not" are no approval either, so there any position counts.
            anywhere = _NEGATED if language in _NEGATION_FOLLOWS else ("approve", "confirm")
            reach = clause if choice in anywhere else clause[:place]
            if _NEGATION not in reach:
                yield choice
            elif choice in _NEGATED and refusal:
                yield refusal
        only_negation = _NEGATION in clause and not choices and _OTHER not in clause
        if only_negation and bare_negation and refusal:
            yield refusal
