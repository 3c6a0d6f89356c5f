"""Fits a `QueueModel`: a support vector machine for each team, and when to trust the best."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deskhand.engines.local.classifier import Embed
from deskhand.engines.local.queue_model import (
    NO_TEAM,
    SHARED_EVIDENCE,
    SLOTS,
    Floats32,
    QueueModel,
    Terms,
    Weights,
    evidence,
    first_line,
    nearness,
    opening_of,
    stands_out,
    terms_of,
    weighed,
)
from deskhand.engines.local.queue_topics import topics_of

type Hashes = NDArray[np.uint32]

MIN_TEAM_TICKETS = 5
_MAX_TEAMS = 200  # the model's size grows with these
_FOLDS = 5
_EPOCHS = 5
_FIRST_PACE = 1.5  # steps shrink to nothing, or the last few tickets would sway every score
_COST, _SUBJECT_COST = 0.2, 0.06  # of being on the wrong side of the margin
_TOPIC_SAY = 2.5
_LEAST_SPREAD = 0.01  # two teams can have the same topic
_NEWTON_STEPS = 8
_SCORE_PENALTY, _TEAM_PENALTY = 0.12, 3  # a small team has few tickets to earn trust by


@dataclass(frozen=True)
class _Example:
    hashes: Hashes
    weights: Floats32
    vector: Floats32
    team: int
    cost: float


def vectors_of(texts: Sequence[str], embed: Embed) -> tuple[Floats32, Floats32]:
    """Those of the texts, and those of their subjects."""
    return (
        embed([opening_of(text) for text in texts]),
        embed([opening_of(first_line(text)) for text in texts]),
    )


def fit(
    texts: Sequence[str],
    vectors: tuple[Floats32, Floats32],
    teams: Sequence[str],
    precision: float,
    progress: Callable[[int, int], None],
) -> tuple[QueueModel, list[str]]:
    """The model, and what each ticket is given by a fit that has not seen it.

    Those fits each lack a fifth of the tickets, so the model is a little better than they are.
    `vectors` come from `vectors_of`. A subject is learned on its own too, since people write to
    the desk in one line.
    """
    common = Counter(teams).most_common(_MAX_TEAMS)
    names = (*(team for team, count in common if count >= MIN_TEAM_TICKETS), NO_TEAM)
    columns = np.array([names.index(team if team in names else NO_TEAM) for team in teams])
    subjects = [first_line(text) for text in texts]
    terms = {text: terms_of(text) for text in {*texts, *subjects}}
    rarity = _rarity([terms[text] for text in set(texts)])
    features = {t: (np.concatenate(own), weighed(own, rarity)) for t, own in terms.items()}
    examples = [
        _Example(*features[text], vector, int(column), _COST)
        for text, vector, column in zip(texts, vectors[0], columns, strict=True)
    ]
    briefs = {
        place: _Example(*features[subject], vectors[1][place], int(columns[place]), _SUBJECT_COST)
        for place, subject in enumerate(subjects)
        if not np.array_equal(features[subject][0], examples[place].hashes)
    }
    folds = np.random.default_rng(0).permutation(len(texts)) % _FOLDS
    scores = np.zeros((len(texts), len(names)), np.float32)
    for fold in range(_FOLDS):
        seen = [examples[place] for place in np.flatnonzero(folds != fold)]
        weights = _separate(seen, [briefs[n] for n in briefs if folds[n] != fold], len(names))
        for place in np.flatnonzero(folds == fold):
            new = examples[place]
            scores[place] = weights.scores(new.hashes, new.weights, new.vector)
        progress(fold + 1, _FOLDS + 1)

    best, signs = scores.argmax(axis=1), np.array([evidence(row) for row in scores])
    right, odds = best == columns, np.zeros(len(texts))
    for fold in range(_FOLDS):
        odds[folds == fold] = signs[folds == fold] @ _trust(
            signs[folds != fold], right[folds != fold]
        )
    named = (best != names.index(NO_TEAM)) & np.array([stands_out(row) for row in scores])
    threshold = _threshold(odds[named], right[named], precision)
    sure = named & (odds >= threshold)
    given = [names[team] if is_sure else NO_TEAM for team, is_sure in zip(best, sure, strict=True)]
    weights = _separate(examples, list(briefs.values()), len(names))
    return QueueModel(names, rarity, weights, _trust(signs, right), threshold), given


def _shared(texts: Sequence[Hashes]) -> tuple[Hashes, NDArray[np.intp]]:
    """A term of only one text is mostly a name or a number, and must leave no trace."""
    distinct = {hashes.tobytes(): hashes for hashes in texts}
    hashes, counts = np.unique(np.concatenate(list(distinct.values())), return_counts=True)
    return hashes[counts > 1], counts[counts > 1]


def _rarity(texts: Sequence[Terms]) -> Floats32:
    hashes, counts = _shared([np.concatenate(terms) for terms in texts])
    holders = np.bincount(hashes % SLOTS, counts, SLOTS)
    rarity: Floats32 = np.maximum(np.log((len(texts) + 1) / (holders + 1)) + 1, 1).astype(
        np.float32
    )
    return rarity


def _separate(tickets: list[_Example], subjects: list[_Example], teams: int) -> Weights:
    """Dual coordinate descent on the squared hinge loss (Hsieh et al., 2008), all teams at once."""
    examples = tickets + subjects
    every = [example.hashes for example in examples]
    # A subject is no second ticket: it makes no term shared, and no topic large enough to keep.
    shared = np.isin(np.concatenate(every), _shared(every[: len(tickets)])[0])
    kept = np.split(shared, np.cumsum([len(hashes) for hashes in every])[:-1])
    terms = [(e.hashes[own] % SLOTS, e.weights[own]) for e, own in zip(examples, kept, strict=True)]
    for_terms = np.zeros((SLOTS, teams), np.float32)
    vectors = np.array([example.vector for example in examples])
    topics = topics_of(vectors[: len(tickets)], np.array([ticket.team for ticket in tickets]))
    apart = _TOPIC_SAY * _without_overlap(topics)
    meanings = nearness(vectors, topics) @ apart
    for_meanings = np.zeros((meanings.shape[1], teams), np.float32)
    duals = np.zeros((len(examples), teams), np.float32)
    sides = 2 * np.eye(teams, dtype=np.float32) - 1
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(_EPOCHS)])
    paces = np.linspace(_FIRST_PACE, 0, len(order))
    for place, pace in zip(order.tolist(), paces.tolist(), strict=True):
        (slots, weights), meaning = terms[place], meanings[place]
        slack = 1 / (2 * examples[place].cost)
        rows, side, dual = for_terms[slots], sides[examples[place].team], duals[place]
        slope = side * (weights @ rows + meaning @ for_meanings) - 1 + slack * dual
        step = np.maximum(-pace * slope / (weights @ weights + meaning @ meaning + slack), -dual)
        dual += step
        for_terms[slots] = rows + weights[:, None] * (step * side)
        for_meanings += meaning[:, None] * (step * side)
    return Weights(for_terms, topics, apart @ for_meanings)


def _without_overlap(topics: Floats32) -> Floats32:
    """Maps nearness so that like topics do not count many times over (the Nyström method)."""
    spread, axes = np.linalg.eigh(nearness(topics, topics))
    return (axes / np.sqrt(spread + _LEAST_SPREAD)).astype(np.float32)


def _trust(signs: Floats32, right: NDArray[np.bool_]) -> Floats32:
    """Logistic regression. Some teams are right at a score where others are mostly wrong."""
    trust, teams = np.zeros(signs.shape[1]), signs.shape[1] - SHARED_EVIDENCE
    penalty = np.diag([_SCORE_PENALTY] * SHARED_EVIDENCE + [_TEAM_PENALTY] * teams)
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-signs @ trust))
        curvature = (signs.T * (chance * (1 - chance))) @ signs + penalty
        trust -= np.linalg.solve(curvature, signs.T @ (chance - right) + penalty @ trust)
    return trust.astype(np.float32)


def _threshold(odds: NDArray[np.float64], right: NDArray[np.bool_], precision: float) -> float:
    """The lowest odds at which enough are right, with one standard error to spare."""
    order, given = np.argsort(-odds), np.arange(1, len(odds) + 1)
    shares = np.cumsum(right[order]) / given - np.sqrt(precision * (1 - precision) / given)
    if not len(enough := np.flatnonzero(shares >= precision)):
        return np.inf
    # Never a team that is more likely wrong than right, however well the others do.
    return max(float(odds[order[enough[-1]]]), 0) if enough[-1] < len(odds) - 1 else 0
