"""Reads a message as the reply to what the latest matter asked or showed."""

import re
from datetime import UTC, datetime

from deskhand.config.services import FOR
from deskhand.domain.decisions import TO_TICKET, Intent, OpenMatter
from deskhand.domain.forms import FormField
from deskhand.engines.local import grammar
from deskhand.engines.local.arguments import words_of_asking
from deskhand.engines.local.continuing import (
    VERDICTS,
    awaits,
    first_words,
)
from deskhand.engines.local.fields import subject_in
from deskhand.engines.local.form_words import FormWords
from deskhand.engines.local.in_view import (
    FIRM,
    REPLY,
    STANDS_ALONE,
    InView,
    Placed,
    Utterance,
    choices_in,
)
from deskhand.engines.local.menu import Reading, is_general
from deskhand.engines.local.periods import days_in, period_in, tells_only_when
from deskhand.text import phrases

_NAME_WORDS = 4
_CORRECTION_WORDS = 14
_WORDS_OF_A_CONDITION = 2
_DENIAL_WITHIN = 3  # words
_SHOWN = (("field", ""), ("details", "preview"), ("details", "read_back"))
_NOT_OF_A_REPORT = ("smalltalk", "cancel", "human")


def fills_a_form(view: InView, whole: Reading) -> bool:
    """A service can ask for anything, so its answer need resemble nothing that came before."""
    asked, text = view.latest.awaits if view.latest else None, whole.text
    intent = view.intents.get(asked.target) if asked and asked.kind == "field" else None
    if not asked or not intent or not intent.from_file:
        return False
    stance = view.continuations.stance(text)
    opening = next((clause.text for clause in grammar.clauses(text)), text)
    moves_on = stance.moves_on and (not asked.about or view.continuations.stance(opening).moves_on)
    if moves_on or (stance.clear and stance.kind in ("fixed", "decline", "thanks")):
        return False
    way_out = whole.intent.route in ("cancel", "human", "security") and whole.acts
    if asked.about and whole.intent.route == "human" and grammar.is_phrase(text):
        way_out = way_out and len(text.split()) == 1  # a job title can be "support agent"
    alone = whole.score >= STANDS_ALONE and whole.sure and len(text.split()) > _NAME_WORDS
    alone = alone and not (asked.about and grammar.is_phrase(opening))
    if whole.intent.from_file and whole.intent is not intent:  # an answer may name its things
        alone = alone and grammar.holds_demand(text)
    own = way_out or alone or grammar.is_question(text)
    brief = len(text.split()) <= _CORRECTION_WORDS and not (way_out or grammar.is_question(text))
    dated = any(field.kind in ("date", "period") for field in intent.fields or ())
    if brief and dated and days_in(text, datetime.now(UTC)) and not grammar.is_demand(text):
        return True
    return whole.intent is intent or (bool(asked.about) and not own)


def answer(view: InView, said: Utterance) -> Placed | None:
    """It opens with the plain answer to what was asked, as in "no. I tried…"."""
    matter = view.latest
    if matter and awaits(matter) == "code" and said.stance.kind == "resend":
        return Placed(REPLY, said.text, matter, "resend")
    if matter and awaits(matter) == "step" and said.stance.kind in ("next", "back"):
        return reply(view, said, matter)
    if not matter or awaits(matter) not in ("question", "consent", "details") or said.asks:
        return None
    clause = next((clause.text for clause in grammar.clauses(said.text)), "")
    for opening in (clause, clause.partition(" ")[0] if "?" not in said.text else ""):
        reading = phrases.read_reply(opening, _options(view, matter), view.texts)
        word_alone = opening != clause and said.stance.kind in VERDICTS  # "no more errors"
        if reading.plain and reading.choice and not (word_alone and asks_if_fixed(view, matter)):
            return reply(view, said, matter, reading.choice)
    return _closing_choice(view, said, matter)


def _closing_choice(view: InView, said: Utterance, matter: OpenMatter) -> Placed | None:
    """Whoever turns one choice down often ends with the other: "don't do that, only unlock"."""
    last = grammar.clauses(said.text)[1:][-1:] if awaits(matter) == "question" else ()
    for clause in last if grammar.is_refusal(said.text) else ():
        reading = phrases.read_reply(clause.text, _options(view, matter), view.texts)
        if reading.plain and reading.choice:
            return reply(view, said, matter, reading.choice)
    return None


def to_the_form_named(view: InView, said: Utterance) -> Placed | None:
    """With two forms open, "Figma only until May" is for the one about Figma."""
    if not view.describing or said.asks or said.route == "cancel":
        return None
    for matter in (each for each in view.matters[1:] if awaits(each) == "field"):
        intent = view.intents.get(matter.awaits.target) if matter.awaits else None
        named = set(choices_in(said.text, intent)) if intent else set()
        own = intent and view.latest and choices_in(first_words(view.latest), intent)
        if intent and named & set(choices_in(first_words(matter), intent)) - set(own or ()):
            return Placed(REPLY, said.text, matter)
    return None


def description(view: InView, said: Utterance) -> Placed | None:
    """What follows a question about a draft is its answer, however much it reads like a report
    of its own, unless it plainly asks something or changes the subject."""
    asked = view.latest.awaits if view.latest else None
    if not view.latest or not asked or (asked.kind, asked.about) != ("details", "question"):
        return None
    asks = "?" in said.text or grammar.is_open_question(said.text)
    chance = (
        said.route == "human"
        and not said.reading.intent.target
        and subject_in(said.text, carried=True)
    )
    unread = said.route in ("knowledge", "out_of_scope") and said.reading.score < FIRM
    vague = said.route in TO_TICKET or chance or unread
    if asks or not vague or said.stance.moves_on or said.stance.kind not in ("", "detail"):
        return None
    return reply(view, said, view.latest)


def agreement(view: InView, said: Utterance) -> Placed | None:
    """Whoever says "yes" or "go ahead" to what they were shown is still talking about that."""
    asked = view.latest.awaits if view.latest else None
    if not asked or not (asked.kind == "consent" or (asked.kind, asked.about) in _SHOWN):
        return None
    words = [word for key in ("yes", "confirm", "file") for word in view.texts.words(key)]
    yes = _opens_with_yes(view, said.text)
    agrees = not said.reading.acts and phrases.agrees(said.text, {"confirm": words}, view.texts)
    return Placed(REPLY, said.text, view.latest) if agrees or (yes and not said.asks) else None


def acceptance(view: InView, said: Utterance) -> Placed | None:
    """After the documents' answer, "yes, somebody in payroll" takes up the offer of a person."""
    if not view.latest or view.latest.route != "knowledge" or said.asks or said.reading.acts:
        return None
    person = next((i for i, _ in said.reading.ranked[:3] if i.route == "human"), None)
    yes = _opens_with_yes(view, said.text)
    return Placed(person, said.text, view.latest) if person and yes else None


def _opens_with_yes(view: InView, text: str) -> bool:
    return not set(phrases.words_of(text)[:1]).isdisjoint(view.texts.words("yes"))


def more_of_a_report(view: InView, said: Utterance) -> Placed | None:
    """They were promised that anything more goes to the security queue."""
    elsewhere = said.stance.moves_on and said.intent and said.reading.score >= FIRM
    tells = not (said.asks or said.demands or elsewhere)
    if not view.after_report or not tells:
        return None
    if said.stance.kind == "thanks" or said.route in _NOT_OF_A_REPORT:
        return None
    related = said.stance.depends or view.continuations.closest(said.text, view.matters[:1])
    own = said.route in (*TO_TICKET, "action", "workflow") and said.reading.score >= FIRM
    own = (
        own and said.reading.intent.target != "password_reset"
    )  # its button comes with the receipt
    answers = view.latest and awaits(view.latest) == "agent" and grammar.is_phrase(said.text)
    if said.intent and own and not (related or answers):
        return Placed(said.intent, said.text)
    return Placed(REPLY, said.text, view.latest)


def correction(view: InView, said: Utterance) -> Placed | None:
    """Words that change what the latest matter is, or how long it is for."""
    latest, text = view.latest, said.text
    if not latest or said.stance.moves_on or said.asks or said.route in ("cancel", "human"):
        return None
    intent = view.intents.get(latest.target)
    other_draft = any(awaits(matter) == "details" for matter in view.matters[1:])
    if (
        latest.awaits
        and latest.awaits.about == "read_back"
        and (not other_draft or grammar.opens_with_no(text))
    ):
        [together] = view.menu.read(grammar.joined(first_words(latest), text))
        contradicts = _denies(view, text) and (
            said.stance.kind != "detail" or grammar.opens_with_no(text)
        )
        other = view.intents.get(intent.instead) if intent and contradicts else None
        other = None if said.reading.acts and said.intent is intent else other
        # More detail makes anything read as a fault or a request, which is no correction.
        faint = together.intent.route == "request" or view.read(text).score < FIRM
        vaguer = is_general(together.intent) and faint and not contradicts
        if meant := together.intent if together.intent.route in TO_TICKET and not vaguer else other:
            return Placed(meant, text, latest, query=together.text)
    timed = intent and any(field.kind == "period" for field in intent.fields or ())
    brief = len(text.split()) <= _CORRECTION_WORDS and not awaits(latest)
    # With nothing asked, only "extend", "until" and the like say that a day is an end.
    pushed = re.sub(r"\b(?:out|back|it|that) to\b", "until", text)
    another = said.reading.intent.from_file and said.reading.intent is not intent
    if intent and timed and brief and not another and period_in(pushed, datetime.now(UTC)):
        whole = f"{first_words(latest)}, {pushed}" if intent.from_file else pushed
        return Placed(intent, text, latest, query=whole)
    return None


def objection(view: InView, said: Utterance) -> Placed | None:
    """At a form's read-back, "no, not that" is no further reason for it."""
    latest, text = view.latest, said.text
    asked = latest.awaits if latest else None
    intent = view.intents.get(asked.target) if asked and asked.kind == "field" else None
    if not latest or not asked or not intent or latest.ticket:
        return None
    opening = next((clause.text for clause in grammar.clauses(text)), "")
    if phrases.read_reply(opening, {"instead": view.texts.words("instead")}, view.texts).choice:
        together = grammar.joined(first_words(latest), text)
        return Placed(view.intents[intent.instead], text, latest, query=together)
    if asked.about or phrases.agrees(text, {"confirm": view.texts.words("confirm")}, view.texts):
        return None
    if intent.from_file and _sets_a_condition(intent, said):
        return Placed(REPLY, text, latest)  # which becomes a note
    fields = intent.fields or ()
    reason = said.stance.kind == "detail" and any(field.kind == "text" for field in fields)
    for_other = grammar.is_for_third_person(text)
    if (
        not (for_other or _denies(view, text))
        or said.stance.kind == "decline"
        or said.route == "cancel"
        or (said.intent is intent and not for_other)
    ):
        return None
    now = datetime.now(UTC)
    choices = any(phrases.named_in(text, field.choices) for field in fields) or choices_in(
        text, intent
    )
    if choices or period_in(text, now) or days_in(text, now):
        return None  # it says what is right instead
    if _puts_a_field_right(view, intent, latest, text):
        return Placed(REPLY, text, latest)
    together = grammar.joined(first_words(latest), text)
    if for_other:
        return Placed(intent, text, latest, query=together)
    if intent.from_file and grammar.refuses_something_named(text):
        return Placed(REPLY, text, latest)  # a condition, which becomes a note
    if reason and not grammar.opens_with_no(text):
        return None
    return Placed(view.intents[intent.instead], text, latest, query=together)


def _sets_a_condition(intent: Intent, said: Utterance) -> bool:
    """It forbids something other than the request itself."""
    other = grammar.refused_in(said.text) - words_of_asking(intent)
    forbids = len(grammar.clauses(said.text)) == 1 and not grammar.is_about_the_speaker(said.text)
    return forbids and len(other) >= _WORDS_OF_A_CONDITION and said.route == "cancel"


def _puts_a_field_right(view: InView, intent: Intent, form: OpenMatter, text: str) -> bool:
    fields = intent.fields or ()
    about_somebody = intent.own_account or any(field.kind == "colleague" for field in fields)
    if not intent.from_file:
        return False
    shown = " ".join(said.text for said in form.history if said.role == "desk")
    words = FormWords(fields, view.texts, datetime.now(UTC), view.name_in)
    person = about_somebody and words.person(FormField(name=FOR, kind="colleague"), text, shown)
    return bool(person or list(words.assigned(text)))


def _denies(view: InView, text: str) -> bool:
    """Further on, as in "a black one, not the grey", a negation is a detail."""
    text = " ".join(text.split()[:_DENIAL_WITHIN])
    return bool(phrases.named_in(text, {"no": [*view.texts.words("negation"), "no"]}))


def clarification(view: InView, said: Utterance, *, alone: bool) -> Placed | None:
    """Asked which they meant, they have said more instead of pressing."""
    latest = view.latest
    asked = latest and latest.awaits and latest.awaits.about == "which"
    # So has whoever follows an answer with "but it isn't there".
    stuck = latest and latest.route == "knowledge" and said.stance.leans and not said.asks
    if not latest or not (asked or (stuck and said.route in ("", "fault"))):
        return None
    own = alone and not (asked and said.route in TO_TICKET)
    if own or said.stance.moves_on or not view.menu.fault:
        return None
    together = view.read(grammar.joined(first_words(latest), said.text))
    clear = together.acts or together.intent.route in TO_TICKET
    intent = together.intent if clear else view.menu.fault
    return Placed(intent, said.text, latest, query=together.text)


def reply(view: InView, said: Utterance, matter: OpenMatter, choice: str = "") -> Placed:
    kind, choices = said.stance.kind, matter.awaits.choices if matter.awaits else {}
    if kind == "fixed" and matter.ticket and matter.route in TO_TICKET and not awaits(matter):
        return Placed(view.intents["cancel"], said.text, matter)
    if awaits(matter) == "question" and not choice:
        verdict = (
            {"fixed": "yes", "not_fixed": "no"}.get(kind) if asks_if_fixed(view, matter) else ""
        )
        if verdict == "yes" and not said.stance.clear:
            return Placed(REPLY, said.text, matter)  # a yes ends it for good, so they are asked
        choice = verdict or phrases.read_reply(said.text, _options(view, matter), view.texts).choice
        choice = choice or "yes" * (
            not asks_if_fixed(view, matter) and _says_when_it_was(view, said)
        )
    elif awaits(matter) == "step":
        choice = "next" if kind in ("fixed", "thanks") else kind
    elif (
        matter.awaits and matter.awaits.about in ("preview", "read_back") and not said.stance.clear
    ):
        kind = ""  # "yeah fine" is no verdict there
    choice = choice or kind
    ends = choice == "fixed" or (choice == "yes" and asks_if_fixed(view, matter))
    if ends and reservation(view, said.text):
        choice = ""  # it would end the matter, and the rest of their words with it
    on_its_own = awaits(matter) == "field" or not matter.subject
    query = "" if on_its_own else f"{matter.subject}. {said.text}"
    return Placed(REPLY, said.text, matter, choice if choice in choices else "", query)


def _says_when_it_was(view: InView, said: Utterance) -> bool:
    """To "have you ...?", "twice this morning" is a yes."""
    asked = view.latest.history[-1].text if view.latest and view.latest.history else ""
    opening = next((clause.text for clause in grammar.clauses(said.text)), "")
    return grammar.asks_if_done(asked) and tells_only_when(opening)


def reservation(view: InView, text: str) -> str:
    """What follows "but" in "it starts now, but the sound has gone"."""
    later = (c.text for c in grammar.clauses(text)[1:] if "but" in c.joint.casefold())
    kept = (
        each for each in later if view.continuations.stance(each).kind not in ("fixed", "thanks")
    )
    return next(kept, "")


def asks_if_fixed(view: InView, matter: OpenMatter) -> bool:
    return bool(matter.awaits and matter.awaits.about in ("resolved", "fix"))


def _options(view: InView, matter: OpenMatter) -> phrases.Options:
    """The words for each choice that may be taken from a message."""
    asked = matter.awaits
    if not asked or (asked.kind == "details" and asked.about != "fix"):
        return {}
    texts = view.texts.within(asked.target)
    plain = {"fixed": "yes", "not_fixed": "no", "reject": "no"}
    return {
        name: [
            label,
            *texts.words(plain.get(name, name)),
            *texts.words(f"{asked.about}_{name}"),
        ]
        for name, label in asked.choices.items()
    }
