"""Whether an excerpt answers a question, is only near it, or is a fix for a fault."""

import re
from dataclasses import dataclass
from functools import cached_property

from deskhand.domain.knowledge import Passage
from deskhand.rag.answer.ask import Ask, ask_in
from deskhand.rag.answer.gaps import Gap, gaps_in, turns_on
from deskhand.rag.index.encoder import shared_encoder
from deskhand.rag.index.reranker import relevance
from deskhand.rag.index.text import content_words, prose, terms
from deskhand.text.applicability import named_in, platforms_in

# A logistic model of whether the reply holds the answer. See docs/search.md.
_SCORE, _COSINE, _GAP, _NO_FIGURE, _BIAS = 0.13, 5.7, -1.5, -2.7, -1.13
_SURE = 0.9  # log odds
_DECISIVE_GAP = 0.3  # one missing word with this much of the meaning makes it another question
_NAMED_GAP = 0.12
_PIVOT = 0.09  # a missing word's weight, times how far the meaning moves without it
_PLAIN, _STILL_PLAIN = 2.5, 1.0  # the reranker's logits: for the ask, and for the whole message
_NEAR = -4.5  # its logit for the ask
_FAR_GAP = 0.7  # with this much of the ask missing, sounding alike is not being near
_FAR_SCORE, _FAR_COSINE = -7.5, 0.3  # below both, it is not even near
_FIX_GAP, _PLAIN_FIX = 0.15, 3.0  # from that score, a long report's other words do not count
_FIRST_AID_GAP = 0.4

_ASKS_AMOUNT = re.compile(
    r"\b(?:how (?:much|many|long|old|big|often)|percent\w*|limit|cap|max(?:imum)?|most)\b", re.I
)
_FIGURE = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twice)\b", re.I
)
_OF_TROUBLE = re.compile(
    r"\b(?:troubleshoot\w*|errors?|fail\w*|problems?|symptoms?|workarounds?|exceptions?|crash\w*"
    r"|unable|fix(?:es|ed)?)\b|\b(?:if|when)\b[^.,\n]{0,60}(?:\bnot\b|n['’]t\b|\bcannot\b)",
    re.I,
)
_OPENS_A_CASE = re.compile(r"\b(?:if|when|why|not|cannot)\b|n['’]t\b", re.I)


@dataclass(frozen=True)
class Match:
    question: str
    passage: Passage
    excerpt: str

    @property
    def answers(self) -> bool:
        return not self.passage.elsewhere and (self._is_likely or self._is_plain)

    @property
    def is_near(self) -> bool:
        theirs = named_in(self._text).countries & named_in(self.question).countries
        alike = self._cosine >= _FAR_COSINE or self._relevance >= _NEAR
        close = self.passage.score >= _FAR_SCORE or (alike and self._unanswered < _FAR_GAP)
        return close or bool(theirs) or (bool(content_words(self.question)) and not self._gaps)

    @property
    def missing(self) -> tuple[str, ...]:
        """Only words of what is asked: a story's may be a reason for doubt, but seldom are."""
        return tuple(self._pivots(self._ask.text)[:2])

    @property
    def fixes(self) -> bool:
        """It must be about trouble, and about this trouble."""
        heading = self.passage.section or self.passage.title
        named = set(terms(" ".join(content_words(heading))))
        of_trouble = (
            _OF_TROUBLE.search(self._text)
            or _OPENS_A_CASE.search(heading)
            or (len(named) > 1 and named <= set(terms(self.question)))  # as "Locked accounts" is
        )
        same = self._unmatched <= _FIX_GAP or self.passage.score >= _PLAIN_FIX
        return bool(of_trouble) and same and not self.passage.elsewhere

    @property
    def is_first_aid(self) -> bool:
        return self._unmatched <= _FIRST_AID_GAP

    @property
    def _is_likely(self) -> bool:
        """Judged by the whole message."""
        odds = (
            _BIAS
            + _SCORE * self.passage.score
            + _COSINE * self._cosine
            + _GAP * self._unmatched
            + _NO_FIGURE * self._lacks_figure
        )
        return odds >= _SURE and not any(
            gap.weight >= _DECISIVE_GAP or self._is_another_kind(gap) for gap in self._gaps
        )

    @property
    def _is_plain(self) -> bool:
        """Judged by what is asked, where no story can have given it another subject."""
        # Neither model tells "it's for IVF" from "I'm only curious".
        if self._ask.has_story or self._lacks_figure or self._relevance < _PLAIN:
            return False
        still = relevance(self.question, [self._text])[0] >= _STILL_PLAIN
        return still and not self.missing and not self._pivots(self.question)

    @property
    def _lacks_figure(self) -> bool:
        return bool(_ASKS_AMOUNT.search(self.question)) and not _FIGURE.search(prose(self.excerpt))

    def _pivots(self, question: str) -> list[str]:
        """The missing words without which it would be another question."""
        return [
            gap.word
            for gap in self._gaps_in(question)
            if self._is_another_kind(gap)
            or (gap.weight >= _NAMED_GAP and gap.weight * turns_on(question, gap.word) >= _PIVOT)
        ]

    def _is_another_kind(self, gap: Gap) -> bool:
        """ "Marriage leave" is another kind of the leave that "Bereavement leave" is about."""
        following = re.search(rf"{re.escape(gap.word)} (\w+)", self.question)
        heading = terms(self.passage.section or self.passage.title)
        other_kind = following and terms(following[1])[:1] == heading[-1:] and heading[1:]
        return bool((other_kind and gap.weight >= _NAMED_GAP) or platforms_in(gap.word))

    @cached_property
    def _ask(self) -> Ask:
        return ask_in(self.question)

    @cached_property
    def _relevance(self) -> float:
        return relevance(self._ask.text, [self._text])[0]

    @cached_property
    def _text(self) -> str:
        return f"{self.passage.source.label}: {prose(self.excerpt)}"

    @cached_property
    def _gaps(self) -> list[Gap]:
        return self._gaps_in(self.question)

    def _gaps_in(self, question: str) -> list[Gap]:
        gaps = gaps_in(self._text, question)
        if not _FIGURE.search(prose(self.excerpt)):
            return gaps
        return [gap for gap in gaps if not _ASKS_AMOUNT.fullmatch(gap.word)]  # a figure is a "max"

    @property
    def _unmatched(self) -> float:
        return sum(gap.weight for gap in self._gaps)

    @property
    def _unanswered(self) -> float:
        return sum(gap.weight for gap in self._gaps_in(self._ask.text))

    @cached_property
    def _cosine(self) -> float:
        encoder = shared_encoder()
        return float(encoder.vector(self._text) @ encoder.vector(self.question))
