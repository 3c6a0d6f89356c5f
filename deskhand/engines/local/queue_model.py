"""A linear model from a ticket's words, layout and meaning to the team that takes it.

It holds no text: words are hashed into a small table, which many of them share, and a topic is the
average meaning of several tickets.
"""

import io
import re
import zlib
from dataclasses import dataclass
from itertools import pairwise
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from deskhand.config.queues import LEARNED_FILE
from deskhand.domain.errors import InputError

type Floats32 = NDArray[np.float32]
type Terms = tuple[NDArray[np.uint32], ...]  # hashes: of words, letters, first words and layout

SLOTS = 1 << 16
NO_TEAM = ""  # stands for all the teams that have too few tickets to be learned
READ_CHARACTERS = 700
EMBEDDED_CHARACTERS = 300  # the subject and the opening say what it is about
# However clean the history, a ticket may be like none of it, or like two teams' at once.
_LEAST_SCORE, _LEAST_LEAD = -0.1, 0.25
SHARED_EVIDENCE = 3  # the entries of `evidence` that come before the teams' own
_OPENING_WORDS = 8
_SAY = (1.0, 1.0, 0.8, 0.9)
_TOPIC_SHARPNESS = 4
_SAID_TWICE = re.compile(r"\A(.{4,200}?)\W+(?=\1)")
_FORMAT = 3  # raise it when a text would give other features


def opening_of(text: str) -> str:
    """The part to embed."""
    return _as_read(text)[:EMBEDDED_CHARACTERS]


def first_line(text: str) -> str:
    """A ticket's subject."""
    return text.partition("\n")[0]


def _as_read(text: str) -> str:
    """A ticket is the same whether or not its description repeats its subject."""
    return _SAID_TWICE.sub("", text)[:READ_CHARACTERS]


def terms_of(text: str) -> Terms:
    """A number counts both as itself, since it may name a system, and as any number."""
    text = " ".join(_as_read(text).lower().split())
    words = re.findall(r"\w+", text)
    shapes = [re.sub(r"\d+", "0", word) for word in words]
    phrases = {*words, *shapes, *(f"{one} {two}" for one, two in pairwise(["^", *shapes]))}
    runs, opening = _runs("#", words, (3, 4)), _runs("%", words[:_OPENING_WORDS], (3, 4, 5))
    return tuple(
        np.sort(np.fromiter((zlib.crc32(term.encode()) for term in terms), np.uint32))
        for terms in (phrases, runs, opening, _layout(text))
    )


def _runs(mark: str, words: list[str], sizes: tuple[int, ...]) -> set[str]:
    return {
        mark + word[start : start + size]
        for word in {f"<{word}>" for word in words}
        for size in sizes
        for start in range(len(word) - size + 1)
    }


def _layout(text: str) -> set[str]:
    """Its length, digits and punctuation, which tell a form, an alert or a part number."""
    outline = "^" + re.sub(r"[^\W\d_]+", "a", re.sub(r"\d", "0", text)) + "$"
    runs = (outline[start : start + size] for size in (2, 4, 6) for start in range(len(outline)))
    return {f"={(len(text) ** 2).bit_length()}", *(f"~{run}" for run in runs)}


def nearness(vectors: Floats32, topics: Floats32) -> Floats32:
    """To each topic. A team takes unrelated things, which no one direction of meaning covers."""
    near: Floats32 = np.exp(_TOPIC_SHARPNESS * (vectors @ topics.T - 1))
    return near


def weighed(terms: Terms, rarity: Floats32) -> Floats32:
    """A weight for each term, such that each kind of term has a fixed say."""
    kinds = (rarity[hashes % SLOTS] for hashes in terms)
    pairs = zip(kinds, _SAY, strict=True)
    return np.concatenate(
        [kind * (say / (float(np.linalg.norm(kind)) or 1)) for kind, say in pairs]
    )


def stands_out(scores: Floats32) -> bool:
    second, best = np.sort(scores)[-2:]
    return bool(best > _LEAST_SCORE and best - second >= _LEAST_LEAD)


def evidence(scores: Floats32) -> Floats32:
    """What says whether the best team is right: the two best scores, and which team it is."""
    which = np.arange(len(scores)) == scores.argmax()
    return np.concatenate([[1], np.sort(scores)[-2:], which], dtype=np.float32)


@dataclass(frozen=True)
class Weights:
    """Each `for_` has a column for each team."""

    for_terms: Floats32  # a row for each slot
    topics: Floats32  # a unit vector each
    for_topics: Floats32

    def scores(self, hashes: NDArray[np.uint32], weights: Floats32, vector: Floats32) -> Floats32:
        scores: Floats32 = (
            weights @ self.for_terms[hashes % SLOTS]
            + nearness(vector, self.topics) @ self.for_topics
        )
        return scores


@dataclass(frozen=True)
class QueueModel:
    teams: tuple[str, ...]
    rarity: Floats32  # by slot
    weights: Weights
    trust: Floats32  # from `evidence` to the log odds of being right
    threshold: float  # the log odds from which it is sure
    measured: str = ""  # what it achieved on tickets that it had not seen

    def team_for(self, text: str, vector: Floats32) -> str:
        team, odds = self.guess(text, vector)
        return team if odds >= self.threshold else NO_TEAM

    def guess(self, text: str, vector: Floats32) -> tuple[str, float]:
        """The likeliest team, and the log odds that it is right."""
        terms = terms_of(text)
        scores = self.weights.scores(np.concatenate(terms), weighed(terms, self.rarity), vector)
        if not stands_out(scores):
            return NO_TEAM, -np.inf
        return self.teams[int(scores.argmax())], float(evidence(scores) @ self.trust)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(
            file,
            format=_FORMAT,
            teams=self.teams,
            rarity=self.rarity.astype(np.float16),
            term_weights=self.weights.for_terms.astype(np.float16),
            topics=self.weights.topics.astype(np.float16),
            topic_weights=self.weights.for_topics,
            trust=self.trust,
            threshold=self.threshold,
            measured=self.measured,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "QueueModel":
        try:
            with np.load(io.BytesIO(content)) as saved:
                if saved["format"] != _FORMAT:
                    raise InputError(f"{LEARNED_FILE} was made by another release.")
                return cls(
                    tuple(saved["teams"].tolist()),
                    saved["rarity"].astype(np.float32),
                    Weights(
                        saved["term_weights"].astype(np.float32),
                        saved["topics"].astype(np.float32),
                        saved["topic_weights"],
                    ),
                    saved["trust"],
                    float(saved["threshold"]),
                    str(saved["measured"]),
                )
        except (
            BadZipFile,
            EOFError,
            KeyError,
            OSError,
            TypeError,
            ValueError,
            zlib.error,
        ) as error:
            raise InputError(f"{LEARNED_FILE} is damaged.") from error
