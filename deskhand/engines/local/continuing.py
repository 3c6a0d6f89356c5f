"""How a message stands towards what came before it, and which open matter it carries on."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deskhand.domain.decisions import Intent, OpenMatter
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, classifier_for
from deskhand.engines.local.menu import Menu

VERDICTS = ("fixed", "not_fixed")
_NEW = "new"
_NEW_EXAMPLES = 450  # taken evenly from the intents
_KIND_SCORE, _LEANING_SCORE = 0.4, 0.27
_ENDING, _ENDING_SCORE = ("fixed", "decline"), 0.45  # these close a matter with no press
_CLEAR_SCORE = 0.55
_OBJECTIONS = Path(__file__).with_name("objections.toml")
_OBJECTION_SCORE, _OTHERS_STEP = 0.45, 4
TOUCHES_ON, _RELATED, _SAME = 0.25, 0.3, 0.55  # cosines between a message and a matter
_CLEAR_LEAD = 0.12  # of one matter over another
_IN_MIND = 120  # minutes for which "it" can still mean a matter that waits for nothing
_CONFIDENTIAL_IN_MIND = 240
JUST_FILED = 15  # minutes in which people remember what they left off a ticket


@dataclass(frozen=True)
class Stance:
    kind: str  # a group of continuing.toml, or empty
    leans: bool  # it has no topic of its own
    moves_on: bool  # it says that it is about something else
    topic: str = ""  # what a verdict is on, if it says
    opens: float = 0  # how much it reads like a first message
    clear: bool = False  # there is little doubt of its kind

    @property
    def depends(self) -> bool:
        return self.leans or bool(self.kind)


@dataclass(frozen=True)
class Continuation:
    matters: tuple[OpenMatter, ...] = ()  # more than one: it could be any of them
    sure: bool = True  # otherwise it could as well be a new matter


class Continuations:
    def __init__(self, intents: Sequence[Intent], menu: Menu, embed: Embed) -> None:
        groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        starting = (
            i for i in intents if i.route not in ("smalltalk", "cancel") and not i.from_file
        )
        openers = [t for i in starting if "ticket" not in i.target for t in i.examples]
        openers = [text for text in openers if not _leans(text)]
        groups[_NEW] = openers[:: max(1, len(openers) // _NEW_EXAMPLES)]
        verdicts = (text for kind in VERDICTS for text in groups[kind])
        self._verdict_words = {word for text in verdicts for word in grammar.content_words(text)}
        self._kinds, self._menu = list(groups), menu
        self._classifier = classifier_for(list(groups.values()), embed)
        self._objections = tomllib.loads(_OBJECTIONS.read_text("utf-8"))
        others = [text for group in groups.values() for text in group[::_OTHERS_STEP]]
        others += [text for i in intents if "ticket" in i.target for text in i.examples]
        self._objecting = classifier_for([*self._objections.values(), others], embed)

    def objection(self, text: str) -> str:
        """The name of the button that it says the same as, if any."""
        [scores] = self._objecting.scores([text])
        named = zip(self._objections, scores, strict=False)
        return next((name for name, score in named if score >= _OBJECTION_SCORE), "")

    def stance(self, text: str) -> Stance:
        [scores] = self._classifier.scores([text])
        leans, new = _leans(text), self._kinds.index(_NEW)
        opens, scores[new] = float(scores[new]), 0 if leans else scores[new]
        best = int(scores.argmax())
        kind = (
            self._kinds[best]
            if scores[best] >= (_LEANING_SCORE if leans else _KIND_SCORE)
            else _NEW
        )
        if kind in _ENDING and scores[best] < _ENDING_SCORE:
            kind = "detail"
        if kind == "detail" and not leans and grammar.is_question(text):
            kind = _NEW
        moves_on = (
            bool(grammar.CHANGE_OF_SUBJECT.search(text))
            and not leans
            and kind not in ("detail", "fixed")
        )
        clear = bool(scores[best] >= _CLEAR_SCORE)
        own_words = grammar.content_words(text) - self._verdict_words
        # "The printer is not working" reads like a verdict, but on something of its own.
        topic = " ".join(sorted(own_words)) if kind == "not_fixed" and not leans else ""
        return Stance(
            "" if kind == _NEW or moves_on else kind, leans, moves_on, topic, opens, clear
        )

    def closest(
        self, text: str, matters: Sequence[OpenMatter], least: float = _RELATED
    ) -> OpenMatter | None:
        pairs = zip(self._likeness(text, matters), matters, strict=True)
        cosine, matter = max(pairs, key=lambda pair: pair[0], default=(0, None))
        return matter if cosine >= least else None

    def same_as(self, text: str, matters: Sequence[OpenMatter]) -> OpenMatter | None:
        return self.closest(text, matters, _SAME)

    def link(
        self, text: str, stance: Stance, matters: Sequence[OpenMatter], *, stands_alone: bool
    ) -> Continuation:
        """`matters` are the latest first. `stands_alone`: it is clearly a request by itself."""
        takers = [m for m in matters if _takes(m, stance, latest=m is matters[0])]
        doubted = takers and takers[0] is matters[0] and takers[0].confidential and not stands_alone
        turns = any(clause.is_addition for clause in grammar.clauses(text)[:1])
        if not takers or (stance.moves_on and (turns or not doubted)):
            return Continuation()
        cosines = dict(zip((m.id for m in takers), self._likeness(text, takers), strict=True))
        first, best = takers[0], max(takers, key=lambda matter: cosines[matter.id])
        topic = stance.topic or ("" if awaits(first) or first.confidential else text)
        elsewhere = topic and not self.closest(topic, takers, TOUCHES_ON)
        depends = stance.leans or bool(stance.kind and not (elsewhere and stands_alone))
        near = cosines[first.id] >= _RELATED
        # Of two that only need a yes, which came last says little.
        level = _only_needs_a_yes(first) and awaits(best) == "details" and best is not first
        if level and stance.kind == "detail" and cosines[best.id] >= TOUCHES_ON:
            return Continuation((best,))
        stands_out = cosines[best.id] >= max(_RELATED, cosines[first.id] + _CLEAR_LEAD)
        fits = depends or cosines[best.id] >= _SAME or awaits(best) == "agent"
        # A reason for an app is bound to resemble an earlier request for it.
        asked = awaits(first) == "field" and first.awaits and first.awaits.about
        answering = asked or (is_asked_about(first) and near)
        if stands_out and fits and not answering:
            return Continuation((best,))
        agents = [matter for matter in takers if awaits(matter) == "agent"]
        if first in agents and len(agents) > 1 and not (stands_alone or near):
            return Continuation(tuple(agents[:3]))
        if depends or cosines[first.id] >= _SAME:
            return Continuation((first,))
        if first is not matters[0] and not first.confidential:
            return Continuation()
        if is_asked_about(first):  # they see the draft, and can still take it apart
            answers = first.awaits and first.awaits.about in ("subject", "question")
            apart = stands_alone and not answers and cosines[first.id] < TOUCHES_ON
            return Continuation() if apart else Continuation((first,))
        if stands_alone:
            likely = (near and (listens(first) or first.ended)) or first in agents
            return Continuation((first,), sure=False) if likely else Continuation()
        return Continuation((first,)) if listens(first) or near else Continuation()

    def _likeness(self, text: str, matters: Sequence[OpenMatter]) -> list[float]:
        topics = [_topic(matter) for matter in matters]
        cosines = self._menu.likeness(text, topics) if topics else []
        return [cosine if topic else 0 for cosine, topic in zip(cosines, topics, strict=True)]


def without_lead_in(text: str) -> str:
    """A search for "payday btw" would miss a word."""
    return " ".join(grammar.CHANGE_OF_SUBJECT.sub("", text).split()).lstrip(",:- ") or text


def awaits(matter: OpenMatter) -> str:
    """The kind of thing that it waits for. Buttons that can be left alone do not count."""
    return matter.awaits.kind if matter.awaits and matter.awaits.kind != "choice" else ""


def in_mind(matter: OpenMatter) -> bool:
    """Whether "it" or "this" can still mean it."""
    longest = _CONFIDENTIAL_IN_MIND if matter.confidential else _IN_MIND
    return bool(awaits(matter)) or matter.minutes_ago <= longest


def listens(matter: OpenMatter) -> bool:
    """Whether whatever comes next is likelier to be for it than not."""
    asked = awaits(matter) in ("field", "details", "step", "agent", "question")
    just_filed = matter.ticket and not matter.ended and matter.minutes_ago <= JUST_FILED
    return bool(asked or just_filed) or matter.confidential or matter.route == "security"


def is_for_people(matter: OpenMatter) -> bool:
    """A draft or an open ticket, to which any words can be added."""
    return not matter.ended and (bool(matter.ticket) or awaits(matter) == "details")


def is_asked_about(matter: OpenMatter) -> bool:
    """It is being written down, so a description is no new report."""
    asked = matter.awaits
    return awaits(matter) in ("field", "details") and not (asked and asked.about == "fix")


def words_of_theirs(matter: OpenMatter | None) -> list[str]:
    return [said.text for said in matter.history if said.role == "employee"] if matter else []


def first_words(matter: OpenMatter) -> str:
    return next(iter(words_of_theirs(matter)), "")


def _only_needs_a_yes(matter: OpenMatter) -> bool:
    about = matter.awaits.about if matter.awaits else None
    return is_asked_about(matter) and about in ("", "preview", "read_back")


def _takes(matter: OpenMatter, stance: Stance, *, latest: bool) -> bool:
    """What is over can turn out not to have helped, but it takes no details."""
    just_closed = latest and matter.minutes_ago <= JUST_FILED and matter.ended
    if matter.ticket and (stance.kind == "not_fixed" or just_closed):
        return True
    if matter.confidential or (not matter.ended and (matter.ticket or awaits(matter))):
        return in_mind(matter)
    if not latest or not in_mind(matter):
        return False
    if matter.route in ("action", "workflow", "outage_status") and not matter.ended:
        return stance.kind == "not_fixed" or (stance.kind == "detail" and stance.leans)
    return stance.kind == "not_fixed" or (stance.kind == "fixed" and matter.route == "knowledge")


def _leans(text: str) -> bool:
    opening = next((c.text for c in grammar.clauses(text) if grammar.content_words(c.text)), text)
    start = " ".join(opening.split()[:5])
    of_somebody = re.match(r"(?:\w+ )?(?:he|she|hes|shes|his|her)\b", start, re.I)
    return grammar.lacks_topic(text) or grammar.points_back(start) or bool(of_somebody)


def _topic(matter: OpenMatter) -> str:
    agent = [said.text for said in matter.history[-1:] if awaits(matter) == "agent"]
    return " ".join([matter.subject, first_words(matter), *agent]).strip()
