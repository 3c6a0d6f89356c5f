"""Tells whether a text holds a personal matter that only HR may see."""

import tomllib
from pathlib import Path

from deskhand.config.intents import shipped_intents
from deskhand.domain.decisions import Privacy
from deskhand.engines.local import grammar
from deskhand.engines.local.classifier import Embed, classifier_for
from deskhand.engines.local.menu import foreign_examples
from deskhand.engines.local.spelling import words

_CONFIDENTIAL_SCORE = 0.6
_UNCLEAR_SCORE = 0.35  # a needless question costs a press, and a miss is a leak
_LOOK_ALIKES = ("security", "fault", "knowledge")
_MIN_CLAUSE_WORDS = 3
_CONTEXT_WEIGHT = 0.3  # out of context, "it won't leave me alone" could be about anything
_QUESTION_HANDICAP = 0.1  # most questions about pay and health are about the policy


class Screen:
    def __init__(self, embed: Embed) -> None:
        examples = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        # A theft, a fault, a question about policy and any other language can look personal.
        alike = (intent for intent in shipped_intents() if intent.route in _LOOK_ALIKES)
        routed = [text for intent in alike for text in intent.examples]
        ordinary = [*examples["open"], *routed, *foreign_examples()]
        # Clauses are scored, so they are taught. Only of an open text is every clause like it.
        stretches = list(dict.fromkeys(each for text in ordinary for each in _stretches(text)))
        self._classifier = classifier_for([examples["confidential"], stretches], embed)

    def privacy(self, text: str) -> Privacy:
        score = self.score(text) if words(text) else 0.0
        if score >= _CONFIDENTIAL_SCORE:
            return "confidential"
        return "unclear" if score >= _UNCLEAR_SCORE else "open"

    def glance(self, text: str) -> float:
        """The score of the text as a whole, which costs a fraction of `score`."""
        return float(self._classifier.scores([text])[0, 0])

    def score(self, text: str) -> float:
        """That of its most personal stretch, since one clause is enough to leak."""
        texts = _stretches(text)
        scores = self._classifier.scores(texts)[:, 0]
        scores -= [_QUESTION_HANDICAP * grammar.is_question(each) for each in texts]
        return float((1 - _CONTEXT_WEIGHT) * scores.max() + _CONTEXT_WEIGHT * scores[0])


def _stretches(text: str) -> list[str]:
    """The whole text first, then its sentences and clauses."""
    parts = (*grammar.sentences(text), *(clause.text for clause in grammar.clauses(text)))
    long_enough = (part for part in parts if len(part.split()) >= _MIN_CLAUSE_WORDS)
    return list(dict.fromkeys([text, *long_enough]))
