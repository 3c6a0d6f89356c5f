"""The kinds of ticket that each team takes, as averages of their sentence vectors."""

import numpy as np
from numpy.typing import NDArray

from deskhand.engines.local.queue_model import Floats32

# A text can be guessed back from its own vector, so a topic is never one ticket's.
MIN_TOPIC_TICKETS = 5
_USUAL_TICKETS = 6
_MAX_TOPICS = 1500  # the time to learn and the model's size grow with these
_ROUNDS = 4


def topics_of(vectors: Floats32, teams: NDArray[np.intp]) -> Floats32:
    """A unit vector for each topic. Copies of a ticket count once."""
    size = max(_USUAL_TICKETS, len(vectors) / _MAX_TOPICS)
    found = [
        group.sum(axis=0)
        for team in np.unique(teams)
        for group in _groups(np.unique(vectors[teams == team], axis=0), size)
        if len(group) >= MIN_TOPIC_TICKETS
    ]
    return _unit(np.array(found, np.float32).reshape(-1, vectors.shape[1]))


def _groups(vectors: Floats32, size: float) -> list[Floats32]:
    """K-means, by cosine."""
    seeds = np.random.default_rng(0).permutation(vectors)[: max(1, int(len(vectors) / size))]
    groups = [seed[None] for seed in seeds]
    for _ in range(_ROUNDS):
        centres = _unit(np.array([group.sum(axis=0) for group in groups]))
        nearest = (vectors @ centres.T).argmax(axis=1)
        groups = [vectors[nearest == centre] for centre in np.unique(nearest)]
    return groups


def _unit(vectors: Floats32) -> Floats32:
    units: Floats32 = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    return units
