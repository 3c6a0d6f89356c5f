"""The company's intents, how well a text fits each, and when that is enough to act on."""

import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from deskhand.domain.decisions import WITHOUT_EFFECT, Intent, Route
from deskhand.domain.errors import InputError
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, Scores, classifier_for

type Generalise = Callable[[str], str]  # puts a familiar name in place of a company's own

MAX_EXAMPLES = 5000  # the fit's memory grows with the square of this

# A search in vain is the cheapest mistake, so an effect starts behind where one is less likely:
# in a question, and in a long text, since people ask for an action in few words.
_QUESTION_HANDICAP = 0.1
_OPEN_QUESTION_HANDICAP = 0.05
_HYPOTHETICAL_HANDICAP = 0.25
_LONG_TEXT_HANDICAP = 0.2
_LONG_TEXT_WORDS = 25
_CHAT_HANDICAP = 0.35  # small talk is shorter still
_SENTENCE_WORDS = 14
_ASKED_REQUEST_HANDICAP = 0.1  # whoever asks how means to do it themselves
# A question that resembles no example is searched, and anything else is a fault or a request, as
# most tickets are. A full sentence has had more chances to resemble one.
_KNOWLEDGE_FLOOR = 0.13
_STATEMENT_FLOOR = 0.18
_SENTENCE_FLOOR = 0.1
_ANSWERABLE_SCORE = 0.25
_ASKED_GUESS_SCORE = 0.3
# What an effect needs: a score, a lead over merely replying, and a lead over other effects.
_EFFECT_SCORE = 0.33
_HIGHER_SCORES = {
    ("human", ""): 0.5,  # chat about people and bots is easily taken for asking for one
    ("security", ""): 0.38,  # a report is filed with no press
}
_LEAD_OVER = {"knowledge": 0.18, "smalltalk": 0.27, "out_of_scope": 0.27, "fault": 0.1}
_LEAD_OVER_EFFECT = 0.04
_SPECIFIC_MARGIN = 0.15
_SUBJECT_WEIGHT = 0.6
_FOREIGN = Path(__file__).with_name("foreign.toml")
# Another language needs a score, and this share of the best intent's: names can be anything.
_FOREIGN_SCORE = 0.25
_FOREIGN_SHARE = 0.7
_TOPIC_SHARE = 0.25
REPORTS_TROUBLE = ("enable_tool_access", "enable_vpn")  # tools that a fault may turn out to need
_TICKET_TOOLS = (
    "create_ticket",
    "create_incident",
    "update_ticket",
    "escalate_ticket",
    "get_ticket",
)
# A wrong guess at these does no harm: the desk looks, asks, and shows a ticket before filing it.
_GUESSES: tuple[Route, ...] = ("fault", "request", "app_account", "outage_status", "approvals")


def foreign_examples() -> list[str]:
    return list(tomllib.loads(_FOREIGN.read_text("utf-8"))["examples"])


def has_effect(intent: Intent) -> bool:
    return intent.route not in (*WITHOUT_EFFECT, *_GUESSES)


def is_doable(intent: Intent) -> bool:
    """The desk has a way of its own for it, and need not pass it to people."""
    own_way = intent.route == "app_account" or (intent.route == "request" and intent.target)
    return bool(own_way) or (has_effect(intent) and not is_carrier(intent))


def is_guess(intent: Intent) -> bool:
    return intent.route in _GUESSES


def is_general(intent: Intent) -> bool:
    """It takes whatever is broken or wanted and has no intent of its own."""
    return intent.route in ("fault", "request") and not intent.target


def is_carrier(intent: Intent) -> bool:
    """It passes a matter on to people, so the trouble described beside it is its content."""
    return intent.route in ("human", "security", "cancel") or intent.target in _TICKET_TOOLS


def topic_words(intent: Intent) -> set[str]:
    """The words that many of its examples share."""
    counts = Counter(word for text in intent.examples for word in grammar.content_words(text))
    return {word for word, count in counts.items() if count >= _TOPIC_SHARE * len(intent.examples)}


@dataclass(frozen=True)
class Reading:
    """A text with its intents and their scores, likeliest first."""

    text: str
    ranked: tuple[tuple[Intent, float], ...]
    handicap: float  # already taken from the scores of effects
    doubted: bool  # no score is enough to act on
    english: bool = True  # if not, the scores mean nothing and it is taken as a fault

    @property
    def intent(self) -> Intent:
        return self.ranked[0][0]

    @property
    def score(self) -> float:
        return self.ranked[0][1]

    def taken_as(self, intent: Intent) -> "Reading":
        others = (choice for choice in self.ranked if choice[0] is not intent)
        return replace(self, ranked=((intent, self.score), *others))

    def support_for(self, effect: Intent) -> float:
        return self.handicap + next(score for intent, score in self.ranked if intent is effect)

    @property
    def acts(self) -> bool:
        return has_effect(self.intent) and self.sure

    @property
    def doable(self) -> bool:
        return is_doable(self.intent) and self.sure and self.score >= _EFFECT_SCORE

    @property
    def sure(self) -> bool:
        if not has_effect(self.intent):
            return True
        if self.doubted:
            return False
        needed = _HIGHER_SCORES.get((self.intent.route, self.intent.target), _EFFECT_SCORE)
        return self.score >= needed and all(
            self.score - score >= _LEAD_OVER.get(rival.route, _LEAD_OVER_EFFECT)
            for rival, score in self.ranked[1:]
            if not is_general(rival) or self.intent.route == "security"
        )


class Menu:
    def __init__(
        self, intents: Sequence[Intent], embed: Embed, generalise: Generalise = str
    ) -> None:
        self._intents = [intent for intent in intents if intent.examples and not intent.from_file]
        if not self._intents:
            raise InputError("No intent has examples, so the local engine has nothing to route by.")
        if (count := sum(len(intent.examples) for intent in self._intents)) > MAX_EXAMPLES:
            raise InputError(f"The intents have {count} examples, and the limit is {MAX_EXAMPLES}.")
        self._embed, self._generalise = embed, generalise
        examples = [tuple(map(generalise, intent.examples)) for intent in self._intents]
        self.classifier = classifier_for([*examples, foreign_examples()], embed)
        self._routes = np.array([intent.route for intent in self._intents])
        self._has_effect = np.array([has_effect(intent) for intent in self._intents])
        self._is_general = np.array([is_general(intent) for intent in self._intents])
        self.knowledge = next((i for i in self._intents if i.route == "knowledge"), None)
        self.fault = next((i for i in self._intents if i.route == "fault"), None)

    @property
    def owners(self) -> list[Intent]:
        """The intent of each example, in the classifier's order."""
        return [intent for intent in self._intents for _ in intent.examples]

    def generalised(self, text: str) -> str:
        return self._generalise(text)

    def read(self, *texts: str) -> list[Reading]:
        return [self._rank(text, row) for text, row in zip(texts, self._scores(texts), strict=True)]

    def read_with_subject(self, text: str, subject: str) -> Reading:
        """A mail says what it is about first, and the rest often drowns that."""
        rows = self._scores([text, subject])
        return self._rank(text, np.average(rows, 0, [1 - _SUBJECT_WEIGHT, _SUBJECT_WEIGHT]))

    def is_english(self, text: str) -> bool:
        return self.read(text)[0].english

    def likeness(self, text: str, others: Sequence[str]) -> list[float]:
        vectors = self._embed([text, *others])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def as_search(self, reading: Reading) -> Reading:
        return (
            reading.taken_as(self.knowledge) if self.knowledge else replace(reading, doubted=True)
        )

    def _scores(self, texts: Sequence[str]) -> Scores:
        """A row for each text: a column for each intent, and a last one for other languages."""
        if not texts:
            return np.empty((0, 0))
        bare = (grammar.without_addressing(text) or text for text in texts)
        return self.classifier.scores([self._generalise(text).replace("_", " ") for text in bare])

    def _rank(self, text: str, row: Scores) -> Reading:
        scores, handicap = self._weigh(text, row[:-1])
        ranked = tuple((self._intents[i], float(scores[i])) for i in np.argsort(-scores))
        refused = ranked[0][0].route not in ("cancel", "security") and grammar.is_refusal(text)
        english = row[-1] < _FOREIGN_SCORE or row[-1] < _FOREIGN_SHARE * row[:-1].max()
        reading = Reading(text, ranked, handicap, doubted=refused, english=bool(english))
        if not english and self.fault:
            return reading.taken_as(self.fault)
        brief_question = len(text.split()) <= _SENTENCE_WORDS and grammar.is_open_question(text)
        if (
            is_general(reading.intent)
            and not refused
            and not (brief_question and reading.score < _ASKED_GUESS_SCORE)
        ):
            return _most_specific(reading)
        if (
            is_guess(reading.intent)
            and reading.score < _ASKED_GUESS_SCORE
            and grammar.holds_question(text)
        ):
            return self.as_search(reading)
        if reading.sure or reading.intent.route == "security":
            return reading
        answerable = (scores[self._routes == "knowledge"] >= _ANSWERABLE_SCORE).any()
        if answerable and grammar.is_question(text):
            return self.as_search(reading)  # an answer costs less than a question back
        return reading

    def _weigh(self, text: str, scores: Scores) -> tuple[Scores, float]:
        """The scores in the light of the text's form, and what that took from the effects."""
        size, question = len(text.split()), grammar.is_question(text)
        open_question = grammar.is_open_question(text)
        asks = grammar.holds_question(text)
        asking = (
            _QUESTION_HANDICAP * question
            + _OPEN_QUESTION_HANDICAP * open_question
            + _HYPOTHETICAL_HANDICAP * grammar.is_hypothetical(text)
        )
        handicap = asking + _LONG_TEXT_HANDICAP * _ramp(size, _LONG_TEXT_WORDS)
        sentence, routes = _ramp(size, _SENTENCE_WORDS), self._routes
        scores = (
            scores
            - handicap * self._has_effect
            - _CHAT_HANDICAP * sentence * (routes == "smalltalk")
            - _ASKED_REQUEST_HANDICAP * asks * (routes == "request")
            - asking * np.isin(routes, ("request", "app_account"))
        )
        defaults = routes == "knowledge"
        floor = _KNOWLEDGE_FLOOR
        if self.fault and not asks:
            # A long order is for somebody to carry out. "I want to ..." may be asking how.
            order = grammar.is_demand(text) and not grammar.is_about_the_speaker(text)
            ordered = order and size > _SENTENCE_WORDS
            defaults, floor = (defaults & (not ordered)) | self._is_general, _STATEMENT_FLOOR
        default = defaults & (scores == scores.max(where=defaults, initial=-np.inf))
        floor += _SENTENCE_FLOOR * sentence
        return np.where(default, np.maximum(scores, floor), scores), handicap


def _most_specific(reading: Reading) -> Reading:
    """A slow laptop is a fault too, so a workflow or tool that fits nearly as well comes first."""
    intent, score = next(((i, s) for i, s in reading.ranked if has_effect(i)), (None, 0.0))
    if intent and not is_carrier(intent) and score >= reading.score - _SPECIFIC_MARGIN:
        others = (choice for choice in reading.ranked if choice[0] is not intent)
        specific = replace(reading, ranked=((intent, score), *others))
        if specific.sure:
            return specific
    return reading


def _ramp(size: int, full: int) -> float:
    """Near 0 for a few words, and 1 from `full` words on."""
    return min(1.0, size / full) ** 2
