"""Reads the answer to one field. What cannot be read is asked again, and never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from difflib import get_close_matches

from pydantic import TypeAdapter, ValidationError

from deskhand.config.service_templates import Value, Values, number_of
from deskhand.config.services import Option, ServiceField
from deskhand.config.texts import Texts
from deskhand.domain.people import Employee
from deskhand.features.services import people
from deskhand.text import phrases
from deskhand.text.plain import clip, one_line

NO_END = "no_end"
_MOST_CHARACTERS = 2_000
_MOST_BUTTONS = 6
_MOST_LISTED = 30
_WORDS_OF_A_NAME = 6
_FURTHEST = timedelta(days=366)
_NUMBER = re.compile(r"-?\d[\d,.]*\d|-?\d")
_LENGTH = TypeAdapter(timedelta, config={"defer_build": True})


@dataclass(frozen=True)
class FieldAnswer:
    value: Value
    shown: str
    kept_as: str  # the argument that gives this same answer again
    details: dict[str, Value] = field(default_factory=dict)
    owners: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unanswered:
    problem: str = ""
    buttons: dict[str, str] = field(default_factory=dict)  # each label, and the answer it gives
    hint: str = ""


type Read = FieldAnswer | Unanswered


def text(said: str, texts: Texts) -> Read:
    if len(said) > _MOST_CHARACTERS:
        return Unanswered(texts("service.too_long", limit=f"{_MOST_CHARACTERS:,}"))
    return FieldAnswer(said, said, said) if said else Unanswered()


def number(said: str, asked: ServiceField, texts: Texts) -> Read:
    found = _NUMBER.findall(said)
    digits = found[0] if len(found) == 1 and not re.search(r"\d ?[km]\b", said, re.I) else ""
    if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", digits):
        digits = digits.replace(",", "")
    if (value := number_of(digits)) is None:
        return Unanswered(said and texts("service.not_a_number"))
    if asked.min is not None and value < asked.min:
        return Unanswered(texts("service.at_least", limit=f"{asked.min:.15g}"))
    if asked.max is not None and value > asked.max:
        return Unanswered(texts("service.at_most", limit=f"{asked.max:.15g}"))
    return FieldAnswer(value, str(value), str(value))


def yes_no(said: str, texts: Texts) -> Read:
    words = {"yes": ["true", *texts.words("yes")], "no": ["false", *texts.words("no")]}
    options = {name: [name, texts(f"choice.{name}"), *more] for name, more in words.items()}
    if choice := phrases.read_reply(said, options, texts).choice:
        return FieldAnswer(choice == "yes", texts(f"choice.{choice}"), choice)
    return Unanswered(buttons={texts(f"choice.{name}"): name for name in options})


def day(said: str, earliest: date | None, now: datetime, texts: Texts) -> Read:
    try:
        value = date.fromisoformat(said)
    except ValueError:
        return Unanswered(said and texts("service.not_a_date"))
    if earliest and value < earliest:
        return Unanswered(texts("service.too_early", day=spoken(earliest, texts)))
    if value > now.date() + _FURTHEST:
        return Unanswered(texts("service.too_far"))
    return FieldAnswer(value.isoformat(), spoken(value, texts), value.isoformat())


def or_same_day(read: Read, said: str, other: date | None, texts: Texts) -> Read:
    """For a day that follows another of the form's."""
    if isinstance(read, FieldAnswer) or not other:
        return read
    same = {"same": texts.words("same_day")}
    if phrases.mentioned(said, same, texts):
        return FieldAnswer(other.isoformat(), spoken(other, texts), other.isoformat())
    return Unanswered(read.problem, {texts("service.same_day"): other.isoformat()})


def end(said: str, earliest: date, now: datetime, texts: Texts) -> Read:
    if said == NO_END:
        return FieldAnswer("", texts("access.no_end"), NO_END)
    with suppress(ValidationError, OverflowError):
        if said.startswith("P"):
            said = (now + _LENGTH.validate_python(said)).date().isoformat()
    read = day("" if said == "unclear" else said, earliest, now, texts)
    if isinstance(read, Unanswered):
        return Unanswered(read.problem, {texts("access.no_end_button"): NO_END})
    return read


def earliest_for(asked: ServiceField, values: Values, today: date) -> date | None:
    if asked.not_before == "today":
        return today
    return date.fromisoformat(str(other)) if (other := values.get(asked.not_before)) else None


def colleague(said: str, found: Sequence[Employee], texts: Texts) -> Read:
    if len(found) == 1:
        [person] = found
        details = {k[1:]: v for k, v in people.details("", person).items() if k}
        return FieldAnswer(person.name, people.shown(person), person.email, details)
    if not found or len(found) > people.MOST_NAMESAKES:
        key = "service.many_people" if found else "service.nobody"
        return Unanswered(said and texts(key, name=clip(said, 80)))
    return Unanswered(texts("service.namesakes"), {people.shown(p): p.email for p in found})


def choice(said: str, options: Sequence[Option], texts: Texts) -> Read:
    if len(meant := options_named(said, options) or _partly_named(said, options)) == 1:
        [option] = meant
        name = option.name
        return FieldAnswer(name, name, name, option.details, option.owner, option.aliases)
    a_name = said and not meant and len(said.split()) <= _WORDS_OF_A_NAME
    problem = texts("service.not_listed", name=clip(said, 80)) if a_name else ""
    near = meant or _near(said, options) or options
    if len(near) <= _MOST_BUTTONS:
        return Unanswered(problem, {option.name: option.name for option in near})
    names = [option.name for option in near[:_MOST_LISTED]] + ["…"] * (len(near) > _MOST_LISTED)
    return Unanswered(problem, hint=texts("service.type_one", choices=", ".join(names)))


def options_named(said: str, options: Sequence[Option]) -> list[Option]:
    folded = one_line(said).casefold()
    names = {place: (option.name, *option.aliases) for place, option in enumerate(options)}
    exact = [place for place in names if folded in map(str.casefold, names[place])]
    return [options[place] for place in exact or phrases.named_in(said, names)]


def spoken(value: date, texts: Texts) -> str:
    return f"{texts(f'weekday.{value.isoweekday()}')} {value}"


def with_synonyms(option: Option, synonyms: Sequence[str]) -> Option:
    """A look-up's choices have only the names that their system gives them."""
    if not phrases.named_in(option.name, {"": synonyms}):
        return option
    return option.model_copy(update={"aliases": (*option.aliases, *synonyms)})


def _partly_named(said: str, options: Sequence[Option]) -> list[Option]:
    words = set(phrases.words_of(said))
    return [each for each in options if words and words <= set(phrases.words_of(each.name))]


def _near(said: str, options: Sequence[Option]) -> list[Option]:
    folded = one_line(said).casefold()
    names = {name.casefold(): o for o in options for name in (o.name, *o.aliases)}
    close = [name for name in names if folded and folded in name]
    close = close or get_close_matches(folded, names, _MOST_BUTTONS, 0.7)
    return list({names[name].name: names[name] for name in close}.values())
