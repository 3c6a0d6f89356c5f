"""How well a text answers a question, by the cross-encoder ms-marco-MiniLM-L6-v2."""

from collections.abc import Sequence
from functools import lru_cache, partial

from deskhand.rag.index.encoder import CLS, SEP, shared_encoder
from deskhand.rag.index.models import RERANKER, Network, on_all_cores

_QUESTION_TOKENS, _TEXT_TOKENS = 64, 256
_REMEMBERED = 2048
_network = Network(RERANKER)


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """Logits, from about -11 for unrelated text to 10 for a plain answer."""
    return on_all_cores(partial(_score, question), texts)


@lru_cache(_REMEMBERED)  # many people ask the same, and one matter may be searched for twice
def _score(question: str, text: str) -> float:
    tokens = shared_encoder().tokens  # the two models have one vocabulary
    first = [CLS, *tokens(question)[:_QUESTION_TOKENS], SEP]
    second = [*tokens(text)[:_TEXT_TOKENS], SEP]
    types = [0] * len(first) + [1] * len(second)
    return float(_network.run(input_ids=first + second, token_type_ids=types).item())
