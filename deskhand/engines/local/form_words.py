"""Which of a message's words are for which field of a form, and which are for none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from deskhand.config.services import FOR
from deskhand.config.texts import Texts
from deskhand.domain.forms import FormField
from deskhand.engines.local import grammar
from deskhand.engines.local.fields import number_in
from deskhand.engines.local.periods import days_in, is_about_time, period_in
from deskhand.engines.local.spelling import words
from deskhand.text import phrases

_CHANGING = r"(?:make|change|set|put|move|update|switch)"
_ASSIGNMENTS = (
    re.compile(rf"\b{_CHANGING} (?P<field>.{{1,40}}?) (?:to|as) (?P<value>.+)", re.I),
    re.compile(
        r"^(?P<field>.{1,40}?)(?:['’]s|:| is| (?:should|will|must)(?: \w+)? be"
        r"| (?:has )?(?:moved|changed) to)(?: (?:now|just|actually))* (?P<value>.+)",
        re.I,
    ),
)
_NAME = r"[\w.@'’-]+(?: (?-i:[A-Z])\w+)?"
_RULED_OUT = re.compile(
    rf"\b(?P<subject>{_NAME}) (?:is not|isn['’]?t)\b"
    rf"|\b(?:not|instead of|rather than) (?:for )?(?P<object>{_NAME})",
    re.I,
)
_BYSTANDER = r"\b(?:to|with|from|by|ask|tell|thanks) "
_WITH_SURNAME = r"\b(?:be|is|it['’]?s|for|meant) (%s ([a-z-]+))(?<!ed)\W*$"
_DEADLINE = re.compile(r"\b(?:by|before|after|since)\b", re.I)
_CAPITALISED = re.compile(r"[^\W\d_a-z][\w'’-]*(?:(?: [a-z]{2,3}){0,2} [^\W\d_a-z][\w'’-]+){1,3}")
_SOMEBODY_ELSE = re.compile(r"\b(?:to|with|from|by|under|as|like|\w+ing|manager is) $", re.I)
_WORDS_OF_A_REMARK = 2


@dataclass(frozen=True)
class FormWords:
    fields: Sequence[FormField]
    texts: Texts
    now: datetime
    name_in: Callable[[str], str]  # of a colleague

    def assigned(self, text: str) -> list[tuple[FormField, str, grammar.Clause]]:
        """Each field that a clause names, with the value that it gives it."""
        found = []
        for clause in grammar.clauses(text):
            for match in filter(None, (each.search(clause.text) for each in _ASSIGNMENTS)):
                called = grammar.content_words(match["field"]) - self._of_correcting
                meant = [field for field in self.fields if called and called <= _called(field)]
                if len(meant) == 1:
                    found.append((meant[0], match["value"].rstrip(".!"), clause))
                    break
        return found

    def person(self, field: FormField, text: str, shown: str) -> str:
        """Who takes the place of the person in `shown`. To be mentioned is not enough."""
        known = {*words(shown), "me"}
        replaced = False
        for match in _RULED_OUT.finditer(text):
            who = words(match["subject"] or match["object"])[-1:]
            named = who == ["me"] or self.name_in(match["subject"] or match["object"])
            replaced |= bool(named) and known.issuperset(who)
        kept = _RULED_OUT.sub(",", text)
        for clause in grammar.clauses(kept):
            name, own = self.name_in(clause.text), _called(field)
            if field.name == FOR and re.search(r"\bfor (?:me|myself)\W*$", clause.text, re.I):
                name = self.texts.words("oneself")[0]
            elif name and (full := re.search(_WITH_SURNAME % re.escape(name), clause.text)):
                name = full[1] if self.substance(full[2]) - own else name
            rest = self.substance(clause.text) - set(words(name)) - own
            if not name or re.search(_BYSTANDER + re.escape(name), clause.text, re.I):
                continue
            whom = field.name == FOR and f"for {name}" in clause.text and not clause.is_addition
            does = grammar.content_words(clause.text.partition(name)[2]) - own  # "Tom said so"
            alone = not (does or self.substance(kept) - set(words(name)) - own)
            if alone or (whom and not rest) or (replaced and len(rest) < _WORDS_OF_A_REMARK):
                return name
        return ""

    def full_name(self, text: str) -> str:
        """Of somebody who is not in the directory yet, so only capitals mark where it ends."""
        for run in _CAPITALISED.finditer(text):
            if not (name := self.name_in(run[0])) or _SOMEBODY_ELSE.search(text, 0, run.start()):
                continue
            whole = re.sub(r"['’]s$", "", run[0][run[0].index(name) :])
            if " " in whole and grammar.content_words(whole) == set(words(whole)):
                return whole
        return ""

    def is_aside(self, clause: grammar.Clause) -> bool:
        """It is about something else, so a day or a number in it is not the form's."""
        own = {word for field in self.fields for word in _called(field)}
        marked = clause.is_addition or _DEADLINE.search(clause.text)
        return bool(marked) and len(self.substance(clause.text) - own) >= _WORDS_OF_A_REMARK

    def gives_a_number(self, field: FormField, text: str) -> bool:
        """Unasked, a number is the field's only in a clause that says nothing else."""
        return any(
            number_in(clause.text) and self.substance(clause.text) <= _called(field) | {"half"}
            for clause in grammar.clauses(text)
        )

    def is_timed(self, clause: grammar.Clause) -> bool:
        return bool(days_in(clause.text, self.now) or period_in(clause.text, self.now))

    def remarks(self, text: str, taken: Sequence[str], *, answers: bool) -> list[str]:
        """What is left of each sentence, once the clauses that only gave `taken` are gone.
        `answers`: its first sentence is an answer, and so is all of that up to an addition."""
        known = {word for each in taken for word in words(each)}
        known |= {word for field in self.fields for word in _called(field)}
        found = []
        for place, sentence in enumerate(grammar.sentences(text)):
            if grammar.is_open_question(sentence):
                continue
            kept: list[grammar.Clause] = []
            for number, clause in enumerate(grammar.clauses(sentence)):
                said = self.substance(clause.text) - known
                adds = clause.is_addition or grammar.is_demand(clause.text)
                if answers and not place and not kept and not (number and adds):
                    continue
                if not kept and not adds and len(clause.text.split()) == 1:
                    continue  # an exclamation
                gives = self.is_timed(clause) or grammar.content_words(clause.text) & known
                if len(said) >= (_WORDS_OF_A_REMARK if gives and not kept else 1):
                    kept.append(clause)
            rest = joined(kept)
            marked = any(clause.is_addition for clause in kept)
            if len(self.substance(rest) - known) >= _WORDS_OF_A_REMARK - marked:
                found.append(rest)
        return found

    def substance(self, text: str) -> set[str]:
        said = grammar.content_words(text) & phrases.gist(text, self.texts) - self._of_correcting
        return {word for word in said if word != "0" and not is_about_time(word)}

    @property
    def _of_correcting(self) -> set[str]:
        kinds = ("correcting", "yes", "no", "consent_approve")
        listed = " ".join(word for kind in kinds for word in self.texts.words(kind))
        return set(words(f"{listed} {_CHANGING} said th st nd rd"))


def ruled_out(text: str) -> list[str]:
    return [match[0] for match in _RULED_OUT.finditer(text)]


def joined(clauses: Sequence[grammar.Clause]) -> str:
    return "".join(each.joint * bool(n) + each.text for n, each in enumerate(clauses))


def is_a_persons_name(field: FormField) -> bool:
    called = words(f"{field.name} {field.about}")
    return field.kind == "line" and "name" in called and not {"full", "their"}.isdisjoint(called)


def _called(field: FormField) -> set[str]:
    own = grammar.content_words(f"{field.name} {field.label} {field.about}")
    return own | ({"day", "date"} if field.kind in ("date", "period") else set())
