"""What the local engine has in view when it places a message: the open matters, and the words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from deskhand.config.texts import Texts
from deskhand.domain.decisions import Intent, OpenMatter, Unrouted
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import (
    JUST_FILED,
    VERDICTS,
    Continuations,
    Stance,
    awaits,
    in_mind,
    is_asked_about,
    is_for_people,
    listens,
)
from deskhand.engines.local.menu import Menu, Reading
from deskhand.engines.local.services import ServiceFinder
from deskhand.text import phrases

REPLY = Intent(route="reply", when="")
STANDS_ALONE = 0.55  # the score at which a text is clearly a request by itself
FIRM = 0.44
_OPENS = 0.7  # the score at which a text reads like a first message, whatever it is about
_NO_WORK = ("", "smalltalk", "out_of_scope")


@dataclass(frozen=True)
class Placed:
    intent: Intent
    words: str
    matter: OpenMatter | None = None
    choice: str = ""
    query: str = ""  # the words with the topic that they left out
    perhaps_about: OpenMatter | None = None
    follows: OpenMatter | None = None  # a new matter leans on this one for its topic
    focus: str = ""  # the part that asks for it, where its words are the whole message
    left_over: bool = False  # all that it rests on is that no other request took that part
    topic: str = ""  # searched for beside the query
    falls_back: bool = False  # with no sure answer, it is more about `perhaps_about`


@dataclass(frozen=True)
class Utterance:
    text: str
    reading: Reading
    stance: Stance
    intent: Intent | None  # None if it is unclear by itself

    @property
    def route(self) -> str:
        return self.intent.route if self.intent else ""

    @property
    def asks(self) -> bool:
        """It is a question, and not "did that, still broken"."""
        last = grammar.clauses(self.text)[-1:]
        closing = self.text.endswith("?") and any(grammar.is_question(c.text) for c in last)
        unmarked = grammar.sentences(self.text)[1:][-1:]
        closing = closing or any(
            grammar.is_question(s) and grammar.is_open_question(s) for s in unmarked
        )
        return closing or (grammar.is_question(self.text) and self.stance.kind not in VERDICTS)

    @property
    def demands(self) -> bool:
        return grammar.holds_demand(self.text)


class InView:
    def __init__(
        self,
        menu: Menu,
        services: ServiceFinder,
        continuations: Continuations,
        texts: Texts,
        intents: Sequence[Intent],
        message: Unrouted,
        name_in: Callable[[str], str],  # of a colleague
    ) -> None:
        self.name_in = name_in
        self.menu, self.continuations, self.texts = menu, continuations, texts
        self._services = services
        self.intents = {intent.target or intent.route: intent for intent in intents}
        self.matters = list(reversed(message.matters))
        self._outages = message.outages
        self.ticketed = [matter for matter in self.matters if matter.ticket]
        self.latest = self.matters[0] if in_mind(self.matters[0]) else None

    @property
    def describing(self) -> bool:
        return bool(self.latest and is_asked_about(self.latest))

    @property
    def after_report(self) -> bool:
        return bool(self.latest and self.latest.route == "security" and self.latest.ticket)

    @property
    def in_hand(self) -> OpenMatter | None:
        """The latest matter, if it waits for something or they have only just left it. A look at
        their tickets changes no subject."""
        own = (m for m in self.matters if m.ticket or m.target != "get_ticket")
        latest = next(filter(in_mind, islice(own, 1)), None)
        if latest and latest.ticket and not awaits(latest):  # another's agent may still be waiting
            latest = next((m for m in self.ticketed if awaits(m) == "agent"), latest)
        fresh = latest and latest.ticket and latest.minutes_ago <= JUST_FILED
        return latest if latest and (fresh or awaits(latest) or listens(latest)) else None

    @property
    def told_of_outage(self) -> bool:
        """The last thing that they heard was of one that is still on."""
        heard = self.latest.history[-1].text if self.latest and self.latest.history else ""
        return bool(phrases.named_in(heard, {name: (name,) for name in self._outages}))

    @property
    def report(self) -> OpenMatter | None:
        """Their security report, unless they have since begun something else for people."""
        for matter in filter(in_mind, self.matters):
            if matter.route == "security":
                return matter if is_for_people(matter) and matter.ticket else None
            if is_for_people(matter) or matter.confidential:
                break
        return None

    def stands_alone(self, said: Utterance) -> bool:
        """Where a question has been put, more of what follows is likely to be its answer."""
        remark = said.route == "knowledge" and not grammar.is_phrase(said.text)
        if said.route in _NO_WORK or remark or said.reading.intent.target == "get_ticket":
            return False
        asked = self.latest and awaits(self.latest)
        if asked == "agent" and grammar.is_phrase(said.text):
            return False  # a name or a label can resemble anything
        if asked == "field" and said.reading.intent.from_file and not said.demands:
            return False  # a reason is full of words that some service knows
        opens = said.route == "fault" and said.stance.opens >= _OPENS
        return opens or said.reading.score >= (STANDS_ALONE if asked else FIRM)

    def said(self, reading: Reading, intent: Intent | None) -> Utterance:
        stance = self.continuations.stance(reading.text)
        if not reading.english:  # what cannot be read is kept with the matter in hand
            stance = Stance("detail", leans=True, moves_on=False)
        return Utterance(reading.text, reading, stance, intent)

    def alone(self, text: str) -> Utterance:
        reading = self.read(text)
        return self.said(reading, reading.intent if reading.sure else None)

    def read(self, text: str) -> Reading:
        """As a first message would be, services included."""
        return self._services.claim(self.menu.read(text)[0])


def choices_in(text: str, intent: Intent) -> list[str]:
    """What the text names of the things that the intent's first field chooses among."""
    choices = intent.fields[0].choices if intent.fields else {}
    return phrases.named_in(text, {name: (name, *others) for name, others in choices.items()})
