"""Sentence vectors from all-MiniLM-L6-v2."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from deskhand.rag.index.models import ENCODER, Floats, Network, on_all_cores

DIMENSIONS = 384
CLS, SEP = 101, 102  # open and close an input, in BERT's vocabulary
_MAX_TOKENS = 254  # the length that the model was tuned for
_REMEMBERED = 8192


class Encoder:
    def __init__(self) -> None:
        self._network = Network(ENCODER)
        self.tokens = self._network.tokens
        # Routing, the screen and search each read the same message, and fits share examples.
        self.vector = lru_cache(_REMEMBERED)(self._vector)

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a row."""
        return np.array(on_all_cores(self.vector, texts), np.float32).reshape(-1, DIMENSIONS)

    def knows(self, word: str) -> bool:
        """Whether it is one of the model's 20,000 or so whole words, as no typing error is."""
        return len(self.tokens(word)) == 1

    def _vector(self, text: str) -> Floats:
        ids = [CLS, *self.tokens(text)[:_MAX_TOKENS], SEP]
        states = self._network.run(
            input_ids=ids, attention_mask=[1] * len(ids), token_type_ids=[0] * len(ids)
        )
        mean: Floats = states.mean(axis=0)
        mean /= np.linalg.norm(mean)
        mean.flags.writeable = False
        return mean


@cache
def shared_encoder() -> Encoder:
    return Encoder()
