"""The arguments of a request, or of a reply to a form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache

from deskhand.config.access import App
from deskhand.config.schema import Config
from deskhand.config.services import FOR
from deskhand.domain.decisions import Intent, OpenQuestion, Unrouted
from deskhand.domain.forms import NOTE, FormField
from deskhand.engines.local import grammar
from deskhand.engines.local.fields import Arguments, FieldReader, in_reach
from deskhand.engines.local.form_words import FormWords, is_a_persons_name, joined, ruled_out
from deskhand.engines.local.in_view import Placed
from deskhand.engines.local.menu import Menu
from deskhand.engines.local.names import with_apps_respelt
from deskhand.engines.local.periods import period_in
from deskhand.text import phrases

_WORDS_OF_A_CORRECTION = 9
_WORDS_OF_A_PLEASANTRY = 6


@dataclass(frozen=True)
class ArgumentReader:
    config: Config
    intents: Sequence[Intent]
    menu: Menu
    name_in: Callable[[str], str]  # of a colleague
    apps_in: Callable[[str], list[App]]

    def read(self, intent: Intent, placed: Placed, message: Unrouted) -> list[Arguments]:
        """One set for each thing in a list."""
        matter = placed.matter
        asking = matter.awaits if matter and intent.route == "reply" else None
        at_form = asking if asking and asking.kind == "field" else None
        if at_form:
            intent = next((each for each in self.intents if each.target == at_form.target), intent)
        if not (fields := intent.fields):
            return [{}]
        if at_form and intent.from_file and intent.own_account:
            fields = (*fields, FormField(name=FOR, kind="colleague"))
        now = message.profile.now if message.profile else datetime.now(UTC)
        name_in = cache(self.name_in) if intent.from_file else lambda _: ""
        near = asking.first_day if asking else None
        reader = FieldReader(self.config.texts, now, words_of_asking(intent), name_in, near)
        form = FormWords(fields, self.config.texts, now, name_in)
        text = placed.query or placed.words
        if matter and at_form:
            shown = " ".join(said.text for said in matter.history if said.role == "desk")
            every = [self._reply(intent, reader, form, text, at_form, shown)]
        else:
            every = self._values(reader, fields, text, asking.about if asking else "")
            if intent.from_file:
                every = [args | self._opening(reader, form, text, args) for args in every]
        return every[: 1 if asking else None]

    def _opening(
        self, reader: FieldReader, form: FormWords, text: str, args: Arguments
    ) -> Arguments:
        """What a service's first message gives besides, and what more it asks for."""
        named = (field.name for field in form.fields if is_a_persons_name(field))
        found = {name: person for name in named if (person := form.full_name(text))}
        found = _assigned(reader, form, text, kinds=("line", "colleague"))[0] | found
        if any(field.kind == "text" for field in form.fields):
            return found  # which holds all of it
        taken = [*map(str, (args | found).values()), *reader.about_the_request]
        wishes = form.remarks(_further_wishes(text), taken, answers=False)
        return found | ({NOTE: note} if (note := " ".join(wishes)) else {})

    def _reply(
        self,
        intent: Intent,
        reader: FieldReader,
        form: FormWords,
        text: str,
        asking: OpenQuestion,
        shown: str,
    ) -> Arguments:
        """Fields that it names come first, then the answer or the correction, then the rest."""
        asked, kinds = asking.about, {field.name: field.kind for field in form.fields}
        named, used = _assigned(reader, form, text, kinds=("line", "colleague", "date", "number"))
        clauses = [clause for clause in grammar.clauses(text) if clause not in used]
        rest = joined(clauses) if used else text
        whole = kinds.get(asked) in ("text", "line")
        asides = [] if whole else [c for c in clauses[bool(asked) :] if form.is_aside(c)]
        meant = joined([c for c in clauses if c not in asides]) if asides else rest
        others = [f for f in form.fields if f.kind == "colleague" and f.name != asked]
        fields = [
            f
            for f in form.fields
            if f not in others
            and (f.kind != "number" or f.name == asked or form.gives_a_number(f, meant))
        ]
        found = self._values(reader, fields, meant, asked, corrects=True)[0] if meant else {}
        if len(others) == 1 and not whole and kinds.get(asked) != "colleague":
            person = form.person(others[0], meant, shown)
            # A place can look like a name, as an answer or as one of the choices.
            answer = asked and len(clauses) == 1 and f"for {person}" not in meant
            if person and not (answer or any(phrases.mentions(person, f.choices) for f in fields)):
                found[others[0].name] = person
        if any(field.name == asked and is_a_persons_name(field) for field in fields):
            found |= {asked: person} if (person := form.full_name(rest)) else {}
        if asked and not rest:
            found.setdefault(asked, "")  # all of it was about other fields
        found |= named
        if whole and found.get(asked) == rest:
            return found
        free = [name for name, kind in kinds.items() if kind == "text"]
        given = [str(value) for name, value in found.items() if name not in free]
        remarks = form.remarks(rest, [*given, *ruled_out(rest) * bool(given)], answers=bool(asked))
        note = " ".join(remark for remark in remarks if not self._is_pleasantry(remark))
        if not {"subject", "ticket"}.isdisjoint(kinds.values()):
            return found  # a ticket takes their words as they wrote them
        if free and not asked and (given or asides):  # a correction is no part of the reason
            found = {name: value for name, value in found.items() if name not in free}
        if free and not asked and note:
            return {free[-1]: note} | found
        if intent.from_file and not found.keys() & set(free):
            found[NOTE] = note
        return found

    def _values(
        self,
        reader: FieldReader,
        fields: Sequence[FormField],
        text: str,
        asked: str,
        *,
        corrects: bool = False,
    ) -> list[Arguments]:
        texts = self.config.texts
        if (
            len(text.split()) <= _WORDS_OF_A_CORRECTION
            and phrases.mentioned(text, {"correcting": texts.words("correcting")}, texts)
            and self.apps_in(text)
        ):
            asked, fields = "", [field for field in fields if field.kind != "text"]
        if corrects and not asked:
            asked = _field_corrected(fields, text, reader.now)
            fields = [field for field in fields if not asked or field.name == asked]
        fields = in_reach(fields, asked)
        respelt = reader.read(
            [f for f in fields if f.kind == "choice"], with_apps_respelt(text, self.config)
        )
        every = [respelt[0] | args for args in reader.read(fields, text, asked)]
        if any(field.kind == "period" for field in fields) and not self.menu.is_english(text):
            every = [{"until": "unclear"} | args for args in every]  # it may well hold a limit
        return every

    def _is_pleasantry(self, text: str) -> bool:
        brief = len(text.split()) <= _WORDS_OF_A_PLEASANTRY
        return brief and self.menu.read(text)[0].intent.route == "smalltalk"


def _further_wishes(text: str) -> str:
    """What an opening message asks for after the request itself."""
    wished = []
    for number, sentence in enumerate(grammar.sentences(text)):
        clauses = grammar.clauses(sentence)
        adds = number and grammar.opens_with_and(sentence)
        if not (adds or any(c.is_addition or grammar.is_demand(c.text) for c in clauses)):
            continue
        starts = (n for n, clause in enumerate(clauses) if number or (n and clause.is_coordinated))
        wished.append(joined(clauses[next(starts, len(clauses)) :]))
    return "\n".join(wished)


def _assigned(
    reader: FieldReader, form: FormWords, text: str, kinds: Sequence[str]
) -> tuple[Arguments, list[grammar.Clause]]:
    """The fields that it sets by name, and the clauses that do so."""
    found: Arguments = {}
    used = []
    for field, value, clause in form.assigned(text):
        if field.kind == "line":
            given = {field.name: (is_a_persons_name(field) and form.full_name(value)) or value}
        else:
            given = reader.read([field], value)[0]
        if given and field.kind in kinds:
            found |= given
            used.append(clause)
    return found, used


def _field_corrected(fields: Sequence[FormField], text: str, now: datetime) -> str:
    """A brief message about a time can only be for the form's one field for a time."""
    timed = [field for field in fields if field.kind in ("period", "date")]
    brief = len(text.split()) <= _WORDS_OF_A_CORRECTION
    ends = len(timed) == 1 and timed[0].kind == "period" and not grammar.tells_a_start(text)
    named = isinstance(period_in(text, now, asked=True), date | timedelta)
    return timed[0].name if brief and ends and named else ""


def words_of_asking(intent: Intent) -> frozenset[str]:
    """Those that recur in its examples, and so say nothing about this one request."""
    seen: set[str] = set()
    again: set[str] = set()
    for example in intent.examples:
        again |= seen & (own := grammar.content_words(example))
        seen |= own
    return frozenset(seen | grammar.content_words(intent.when) if intent.from_file else again)
