"""The local engine's answer: the documents' own words, and how sure it is that they answer."""

from collections.abc import Iterator, Sequence

from deskhand.domain.knowledge import Draft, Inquiry, Passage, Statement
from deskhand.rag.answer.ask import ask_in
from deskhand.rag.answer.certainty import Match
from deskhand.rag.answer.excerpts import Excerpt, size_of
from deskhand.rag.answer.quotation import is_for_some
from deskhand.rag.index.ranking import wanted_by
from deskhand.rag.index.reranker import relevance
from deskhand.rag.index.text import content_words, prose, terms

MAX_CHARACTERS = 1280  # which leaves 220 of 1,500 for the words around a quotation
CONVINCING = -3.0  # a first score from which the page is usually the right one

_CLOSE, _CLOSE_OFF_PAGE = 7.0, 4.0  # how far a score may trail the first: on its page, and off it
_AS_GOOD = 3.5  # beyond this, a section must have a word of the question that the others lack
_NEARLY, _UNRELATED = 4.0, -6.5  # the reranker's logit for a further section: behind, and at all
_MAX_SECTIONS = 3
_FIRST_SHARE = 800  # characters that the best section gets while others are close
_MIN_EXCERPT = 120


def quote(inquiry: Inquiry, passages: Sequence[Passage], *, chosen: bool = False) -> Draft:
    """`passages` come best first. `chosen`: a model has found that they bear on the question."""
    if not passages:
        return Draft(quoted=True)
    for_answer = inquiry.purpose == "answer"
    shown = list(_excerpts(inquiry, passages)) if for_answer else [_one_thing(inquiry, passages[0])]
    match = Match(inquiry.question, passages[0], " ".join(shown[0][1]))
    if for_answer:
        worth_showing, sure = chosen or match.is_near, match.answers
    else:
        worth_showing = sure = chosen or (
            match.fixes if inquiry.purpose == "fix" else match.is_first_aid
        )
    if not worth_showing:
        return Draft(quoted=True)
    missing: tuple[str, ...] = ()
    if not sure:
        # What is said to be missing must be missing from those sections, and not just cut out.
        everything = " ".join(f"{each.source.label} {each.whole}" for each, _ in shown)
        missing = Match(inquiry.question, passages[0], everything).missing
    statements = (Statement(text=t, passages=(each.id,)) for each, texts in shown for t in texts)
    return Draft(statements=tuple(statements), quoted=True, sure=sure, missing=missing)


def _one_thing(inquiry: Inquiry, passage: Passage) -> tuple[Passage, list[str]]:
    excerpt = Excerpt(passage, inquiry.question, wanted_by(inquiry.question, inquiry.profile))
    texts = excerpt.stretches(set(excerpt.own_rows)) or excerpt.within(MAX_CHARACTERS)
    return passage, texts or [passage.text]


def _excerpts(inquiry: Inquiry, passages: Sequence[Passage]) -> Iterator[tuple[Passage, list[str]]]:
    first, wanted = passages[0], wanted_by(inquiry.question, inquiry.profile)
    close, left = _worth_adding(inquiry.question, passages), MAX_CHARACTERS
    for passage in close:
        if len(close) > 1 or is_for_some(passage):  # its heading is shown too
            left -= len(passage.source.label) + 4
        if left < _MIN_EXCERPT:
            return
        excerpt, procedure = Excerpt(passage, inquiry.question, wanted), "\n2. " in passage.text
        if passage is first:
            shared = len(close) > 1 and not procedure and not excerpt.own_rows
            texts = (shared and excerpt.within(_FIRST_SHARE)) or excerpt.within(left)
            texts = texts or [passage.text]  # one endless sentence
        elif procedure and len(passage.whole) > left:
            continue  # half of another procedure is of no use
        else:
            texts = excerpt.within(left)
        if texts:
            left -= size_of(texts)
            yield passage, texts


def _worth_adding(question: str, passages: Sequence[Passage]) -> list[Passage]:
    """The best passage, and those of other sections that could hold what it lacks."""
    first, asked = passages[0], set(terms(" ".join(content_words(question))))

    def mentions(passage: Passage) -> set[str]:
        return asked.intersection(terms(f"{passage.source.label} {passage.text}"))

    chosen, mentioned = {first.whole: first}, mentions(first)
    for each in passages[1:]:
        behind, words = first.score - each.score, mentions(each)
        close = behind <= (_CLOSE if each.path == first.path else _CLOSE_OFF_PAGE)
        adds = words - mentioned or words == asked or (words and behind <= _AS_GOOD)
        if not (close and adds) or each.elsewhere or each.whole in chosen:
            continue
        # A tie is a page's overview, or what a model has chosen.
        if behind <= 0 or _rivals(each, first, question):
            chosen[each.whole] = each
            mentioned |= words
        if len(chosen) == _MAX_SECTIONS:
            break
    return list(chosen.values())


def _rivals(other: Passage, first: Passage, question: str) -> bool:
    """It answers one of the things asked nearly as well as the first does, or better."""
    texts = [f"{each.source.label}: {prose(each.text)}" for each in (other, first)]
    logits = (relevance(clause, texts) for clause in ask_in(question).clauses[:_MAX_SECTIONS])
    return any(its >= max(firsts - _NEARLY, _UNRELATED) for its, firsts in logits)
