"""What a question asks about that a text does not mention, even in another word."""

import re
from collections.abc import Container
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise

import numpy as np

from deskhand.rag.index.encoder import shared_encoder
from deskhand.rag.index.models import Floats
from deskhand.rag.index.text import content_words, initials, prose, terms, words
from deskhand.text.applicability import named_in

_MAX_ASKED, _MAX_KNOWN = 24, 150  # words that are compared
_MISSPELT = 0.85  # how alike their letters are
_UNLIKE, _ALIKE = 0.45, 0.75  # cosines between two words


@dataclass(frozen=True)
class Gap:
    word: str  # as they wrote it
    weight: float  # its share of the question's meaning, as far as no like word stands in for it


def gaps_in(text: str, question: str) -> list[Gap]:
    """The largest first."""
    text = prose(text)
    asked = content_words(question)[:_MAX_ASKED]
    stems, short, named = set(terms(text)), initials(text), named_in(text)
    stems |= _joined(text).keys()  # "help desk" is "helpdesk", and the reverse
    stems.update(*(parts for whole, parts in _joined(question).items() if whole in stems))
    mentioned = content_words(text)
    absent = [
        word
        for word in asked
        if terms(word)[0] not in stems
        and not _is_short_for(word, question, short)
        and not named_in(word).meets(named)
        and not _is_slip(word, question, mentioned)
    ]
    if not absent:
        return []
    # A word weighs what it has in common with the whole, and names weigh more than verbs do.
    whole = shared_encoder().vector(" ".join(asked))
    shares = {word: max(float(_vector(word) @ whole), 0.01) ** 2 for word in asked}
    known = np.array([_vector(word) for word in mentioned[:_MAX_KNOWN] or [""]])
    gaps = []
    for word in absent:
        likeness = 0 if named_in(word).platforms else float((known @ _vector(word)).max())
        unlike = float(np.clip((_ALIKE - likeness) / (_ALIKE - _UNLIKE), 0, 1))
        gaps.append(Gap(_as_written(word, question), unlike * shares[word] / sum(shares.values())))
    return sorted(gaps, key=lambda gap: -gap.weight)


def turns_on(question: str, word: str) -> float:
    """How far the question's meaning moves without the word: little for an adverb or an idiom."""
    without = re.sub(rf"\b{re.escape(word)}\b", "", question, flags=re.IGNORECASE)
    return 1 - float(shared_encoder().vector(without) @ shared_encoder().vector(question))


def _joined(text: str) -> dict[str, list[str]]:
    """Each two words as one, with their own stems."""
    return {"".join(terms(a + b)): terms(f"{a} {b}") for a, b in pairwise(words(text))}


def _is_short_for(word: str, question: str, phrases: Container[str]) -> bool:
    return word in phrases and (word.upper() in question or not set(word) & set("aeiouy"))


def _is_slip(word: str, question: str, mentioned: list[str]) -> bool:
    """A stray letter or two, or a word of the text mistyped, as "reciept" is."""
    if not word.isalpha():
        return False
    if len(word) <= 2:
        return word.upper() not in question
    # With another beginning it is another word: "paternity" is not "maternity".
    alike = [each for each in mentioned if each[:2] == word[:2]]
    return not shared_encoder().knows(word) and bool(get_close_matches(word, alike, 1, _MISSPELT))


def _as_written(word: str, question: str) -> str:
    found = re.search(rf"(?:\b\w+-)?\b{re.escape(word)}\b", question, re.IGNORECASE)
    return found[0] if found else word


@lru_cache(maxsize=1 << 13)
def _vector(word: str) -> Floats:
    return shared_encoder().vector(word)
