"""Fills in a request's fields from its words. Each is a guess that the person sees first."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any

from deskhand.config.texts import Texts
from deskhand.domain.forms import FormField
from deskhand.domain.tickets import TICKET_KEY
from deskhand.engines.local import grammar
from deskhand.engines.local.periods import (
    COUNTING,
    days_in,
    is_about_time,
    month_in,
    period_in,
    without_days,
)
from deskhand.engines.local.spelling import words
from deskhand.text import phrases
from deskhand.text.plain import one_line

type Arguments = dict[str, Any]

_LIKE_A_KEY = re.compile(r"\b[a-z]+_\d{4,}\b|(?:(?<=#)|(?<=ticket )|(?<=incident ))\d{3,}\b", re.I)
_LISTING = re.compile(r"\s*(?:,|&|\+|/|,? ?and(?: also)?|,? ?plus)\s*(?:(?:to )?the )?", re.I)
_REST_OF_A_NAME = re.compile(r" [A-Z][a-z]{2,}\b")
_RULED_OUT = re.compile(r"\b(?:not|instead of|rather than) $", re.I)
_ONLY_THEMSELVES = ("number", "date", "yes_no", "colleague")
_WORDS_OF_SUBSTANCE = 2
_LONG_SUBJECT = 100  # characters
_CARRIER = re.compile(
    r"^.{0,160}?\b(?:tickets?|incident|case|person|human|someone|somebody|agent)\b"
    r"(?: please| pls| with IT| for me)*\s*"
    r"(?:[:,.–—-]|(?:for|about|regarding|re|on|that|because|saying|as)\b|$)\W*",
    re.I,
)
_MAIL_HEADERS = re.compile(
    r"^.*\bsubject:|^\W*(?:(?:fwd?|re):\s*)*(?:from|to|sent|cc|date):.*", re.I
)
_TRAILING_CARRIER = re.compile(r"\b(?:tickets?|incident|person|human|agent)\b", re.I)
_OPENER = re.compile(
    r"^(?:(?:hi|hello|hey|dear|team|all|re|fw|fwd|btw|also|and|but|oh|so|ok|please|pls)\b\W*)+",
    re.I,
)


@dataclass(frozen=True)
class FieldReader:
    texts: Texts
    now: datetime
    about_the_request: frozenset[str] = frozenset()  # words that only say what kind it is
    name_in: Callable[[str], str] = lambda text: ""  # of a colleague
    near: date | None = None  # a day that they named before, whose month "the 18th" is in

    def read(self, fields: Sequence[FormField], text: str, asked: str = "") -> list[Arguments]:
        """One set of arguments for each thing in a list, as in "Figma and Jira"."""
        found: Arguments = {}
        listed: list[Arguments] = [{}]
        for field in fields:
            if field.kind == "choice":
                values = self._choices(field, text)
                listed = [{field.name: v} for v in values] if len(values) > 1 else listed
                found |= {field.name: values[0]} if values else {}
            elif value := self._value(field, fields, text, asked=field.name == asked):
                found[field.name] = value
        if found.get(asked) == text and any(f.kind == "date" and f.name in found for f in fields):
            found |= {f.name: "" for f in fields if f.name == asked and f.kind == "number"}
        return [found | each for each in listed]

    def _value(
        self, field: FormField, fields: Sequence[FormField], text: str, *, asked: bool
    ) -> str:
        match field.kind:
            case "period":
                period = period_in(text, self.now, asked=asked)
                if isinstance(period, timedelta):
                    return f"PT{round(period.total_seconds())}S"
                return str(period or "")
            case "ticket":
                key = TICKET_KEY.search(text) or _LIKE_A_KEY.search(text)
                return key[0] if key else ""
            case "date":
                dated = [each.name for each in fields if each.kind == "date"]
                near = self.near and (month_in(text, self.now) or self.near)
                if near:
                    text = self._the_correction(text)
                named = days_in(text, self.now, near)[-len(dated) if asked else 0 :]
                only_an_end = len(named) == 1 and re.search(
                    r"\b(?:(?:un)?till?|thr(?:ough|u)|last|end\w*|it to the)\b", text, re.I
                )
                days = dict(
                    zip(dated[-1:] if only_an_end and not asked else dated, named, strict=False)
                )
                return str(days.get(field.name, ""))
            case "number" | "colleague" if not asked:
                # A name may as well be for an earlier line, such as a new starter's own.
                before = [each.kind for each in fields[: fields.index(field)]]
                rivals = field.kind == "colleague" and "line" in before
                alone = [each.kind for each in fields].count(field.kind) == 1 and not rivals
                found = self.name_in(text) if field.kind == "colleague" else number_in(text)
                return found if alone else ""
            case "colleague":
                if any(grammar.is_the_speaker(clause.text) for clause in grammar.clauses(text)):
                    return self.texts.words("oneself")[0]
                return (len(text.split()) > 2 and self.name_in(text)) or text
            case "number":
                return number_in(text) or text
            case "line" | "yes_no":
                return text if asked else ""
            case "subject":
                return subject_in(text)
            case _:
                return text if asked or self._says_something(fields, text) else ""

    def _the_correction(self, text: str) -> str:
        """Its reason may name a weekday too, but seldom a date."""
        parts = re.split(r"[,.!?;] | because | as ", text)
        days = {part: len(days_in(part, self.now, self.near)) for part in parts}
        return max(
            filter(days.get, parts),
            key=lambda part: (days[part], bool(re.search(r"\d", part))),
            default=text,
        )

    def _choices(self, field: FormField, text: str) -> list[str]:
        if set(field.choices) == {"yes", "no"}:  # here "not restarted" is not "restarted"
            said = phrases.mentioned(text, field.choices, self.texts)
            return [said] if said else []
        named = phrases.mentions(text, _names(field))
        named = [m for m in named if not _RULED_OUT.search(text, 0, m.start)]
        demands = (
            clause.text for clause in grammar.clauses(text) if grammar.is_demand(clause.text)
        )
        start = text.find(next((d for d in demands if phrases.mentions(d, _names(field))), ""))
        named = [mention for mention in named if mention.start >= start]  # before it is background
        values = [self._whole_name(mention, text) for mention in named[:1]]
        for before, mention in pairwise(named):  # "Claude to sort Jira issues" wants one
            if not _LISTING.fullmatch(text[before.end : mention.start]):
                break
            values.append(mention.of)
        return list(dict.fromkeys(values))

    def _whole_name(self, mention: phrases.Mention[str], text: str) -> str:
        """A longer name is another thing, as GitHub Copilot is not GitHub."""
        more = _REST_OF_A_NAME.match(text, mention.end)
        is_name = not mention.of.islower() and not text.istitle()
        if more and is_name and phrases.gist(more[0], self.texts) - self.about_the_request:
            return text[mention.start : more.end()]
        return mention.of

    def _says_something(self, fields: Sequence[FormField], text: str) -> bool:
        """More than the request itself, and what the other fields take from it."""
        rest = TICKET_KEY.sub("", text).replace(self.name_in(text), "")
        for field in fields:
            for mention in reversed(phrases.mentions(rest, _names(field))):
                rest = rest[: mention.start] + rest[mention.end :]
        said = grammar.content_words(rest) & phrases.gist(rest, self.texts) - self.about_the_request
        said = {word for word in said if word != "0" and not is_about_time(word)}
        return len(said) >= _WORDS_OF_SUBSTANCE or bool(
            said and re.search(r": \w|\bfor (?:the|my|our) ", text)
        )


def in_reach(fields: Sequence[FormField], asked: str) -> Sequence[FormField]:
    """An answer is no second value for another field. But a day can be put right at any time."""
    place = next((n for n, field in enumerate(fields) if field.name == asked), None)
    if place is None:
        return fields
    kind = fields[place].kind
    if kind in ("text", "line"):  # "to sort Jira issues" is a reason, and no change of app
        return [f for f in fields if f.name == asked or (kind, f.kind) == ("text", "period")]
    if kind == "date":
        return [field for field in fields[place:] if field.kind == "date"]
    if kind in _ONLY_THEMSELVES:
        return [field for field in fields if field.name == asked or field.kind == "date"]
    return [f for f in fields if f.kind == "date" or f.kind not in _ONLY_THEMSELVES]


def number_in(text: str) -> str:
    """The only one, if it is no part of a date or a name."""
    rest = without_days(text)
    found = re.findall(
        r"(?<![\w.,/:-])\d[\d,]*(?:\.\d+)?(?![\w/:-])(?! ?(?:[km]|(?:week|month|year)s?)\b)", rest
    )
    found += [str(n) for n, word in enumerate(COUNTING.split(), 1) if n > 1 and word in words(rest)]
    found += ["0.5"] * bool(re.search(r"\bhalf\b(?! (?!(?:an? )?day)\w)", rest, re.I))
    return found[0].rstrip(",") if len(found) == 1 else ""


def subject_in(text: str, *, carried: bool = False) -> str:
    """The first sentence that says what is the matter. `carried`: it asks for a ticket."""
    for sentence in grammar.sentences(grammar.without_addressing(text)):
        rest = _without_lead_in(_OPENER.sub("", one_line(_MAIL_HEADERS.sub("", sentence))))
        stretches = [rest]
        if carried and (lead := _CARRIER.match(rest)):
            before = grammar.clauses(rest[: lead.end()])[:-1]
            stretches = [rest[lead.end() :], "".join(c.joint + c.text for c in before)]
        elif carried and _TRAILING_CARRIER.search(rest) and len(grammar.clauses(rest)) < 2:
            continue
        for each in stretches:
            vague = grammar.points_back(each) or each.endswith(",")
            if len(grammar.content_words(each)) > vague:
                return _main_clauses(each[:1].upper() + each[1:]).rstrip(" .,!")
    return ""


def _main_clauses(sentence: str) -> str:
    """A sentence that runs on is ended between two clauses, once it has said enough."""
    kept = ""
    for clause in grammar.clauses(sentence) if len(sentence) > _LONG_SUBJECT else ():
        if len(kept) >= _LONG_SUBJECT // 2 and len(kept + clause.text) > _LONG_SUBJECT:
            return kept
        kept += clause.joint + clause.text
    return sentence


def _without_lead_in(sentence: str) -> str:
    """As in "ok then, my dock is dead"."""
    lead, comma, rest = sentence.partition(", ")
    empty = grammar.lacks_topic(lead) or (len(lead.split()) <= 3 and grammar.points_back(lead))
    return _without_lead_in(rest) if comma and empty else sentence


def _names(field: FormField) -> dict[str, tuple[str, ...]]:
    # A value such as "true" or "me" is a name for code, and not a word that chooses it.
    return {v: (v, *names) if not v.islower() else names for v, names in field.choices.items()}
