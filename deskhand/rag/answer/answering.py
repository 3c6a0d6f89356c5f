"""The rag function: retrieve, then answer with citations or say that the documents do not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from deskhand.config.texts import Texts
from deskhand.domain import calls
from deskhand.domain.decisions import Profile
from deskhand.domain.knowledge import EVERYONE, Answer, Draft, Inquiry, Passage
from deskhand.domain.replies import Markup
from deskhand.ports.knowledge import Library
from deskhand.ports.model import Model
from deskhand.rag.answer.checking import checked
from deskhand.rag.answer.pinned import near_pins
from deskhand.rag.answer.quote import CONVINCING
from deskhand.rag.answer.reading import in_sections, markup_on
from deskhand.rag.guides import guides_in
from deskhand.runtime import events
from deskhand.store.pins import Pin
from deskhand.text.applicability import COMPUTERS, named_in

if TYPE_CHECKING:
    from deskhand.engines.local.queues import QueueChooser
    from deskhand.engines.local.router import SimilarityRouter
    from deskhand.engines.local.screen import Screen

_RETRIEVED = 14
_FIRST_AID_FROM = -6.0  # advice that is a little off does less harm there than none
_LIKELY = 3  # passages that an answer mostly comes from


@dataclass(frozen=True)
class Rag:
    library: Library
    model: Model
    texts: Texts
    pins: Callable[[], list[Pin]]
    # Each is fitted when it is first asked, which for the router may be never.
    router: Callable[[], "SimilarityRouter"]
    screen: Callable[[], "Screen"]
    queues: Callable[[], "QueueChooser"]

    def handle(self, asked: calls.ForRag) -> object:
        match asked:
            case calls.ClassifyLocally():
                return self.router().classify(asked.message)
            case calls.ScreenWords():
                return self.screen().privacy(asked.text)
            case calls.ChooseQueue():
                return self.queues().choose(asked.text, asked.suggested)
            case calls.ShortlistServices():
                return self.router().shortlist(asked.text)
            case calls.ListAudiences():
                return self.library.audiences()
            case calls.AnswerQuestion():
                return self._answer(asked)
            case calls.Search():
                return self._search(asked.question, asked.principals, asked.limit)
            case calls.SearchEarly():
                profile = asked.profile
                return self.library.search(asked.question, asked.principals, _RETRIEVED, profile)
            case calls.ReadPage():
                return self.library.page(asked.path, asked.principals)
            case calls.ReadPassage():
                return self.library.passage(asked.passage, asked.principals)
            case calls.ReadGuides():
                return self._guides(asked.path, asked.principals)
            case calls.ReadImage():
                content = self.library.image(asked.path, asked.name, asked.principals)
                return calls.Picture(content=content) if content else None

    def _answer(self, asked: calls.AnswerQuestion) -> calls.Answered:
        near = near_pins(self.pins(), self.library, asked) if asked.purpose == "answer" else []
        if pinned := next((each for each in near if each.is_same), None):
            return calls.Answered(answer=pinned.give())
        query = f"{asked.topic} {asked.question}".strip()
        if asked.found is None:
            found = self._search(query, asked.principals, _RETRIEVED, asked.profile)
        else:
            found = _on_record(list(asked.found))
        if asked.platform_findable and _depends_on_platform(asked.question, found):
            return calls.Answered(answer=Answer(), needs_platform=True)
        inquiry = Inquiry(
            question=asked.question,
            said=asked.said,
            profile=asked.profile,
            language=asked.language,
            purpose=asked.purpose,
            may_search=not asked.only_if_sure,
            pinned=tuple(each.wording for each in near),
        )
        passages, draft = self._to_read(asked, found), Draft()
        floor = _FIRST_AID_FROM if asked.purpose == "first_aid" else CONVINCING
        if passages and (passages[0].score >= floor or not asked.only_if_sure):
            draft = self.model.answer(inquiry, passages)
        if draft.search and inquiry.may_search:
            found = self._search(draft.search, asked.principals, _RETRIEVED, asked.profile)
            passages = self._to_read(asked, found)
            draft = self.model.answer(inquiry.model_copy(update={"may_search": False}), passages)
        if pinned := next((each for each in near if each.wording == draft.same_as), None):
            return calls.Answered(answer=pinned.give())
        answer = checked(draft, passages, inquiry, self.texts.in_language(asked.language))
        if asked.only_if_sure and not answer.sure:
            answer = Answer()
        if answer.sources and not answer.quoted and any(each.passage.restricted for each in near):
            answer = answer.model_copy(update={"restricted": True})  # the model read its question
        ranked = tuple(dict.fromkeys(passage.path for passage in found))
        cited = [source.passage for source in answer.sources]
        events.emit(
            "ANSWER",
            cited=cited,
            quoted=answer.quoted,
            sure=answer.sure,
            restricted=answer.restricted,
        )
        guides = cache(partial(self._guides, principals=asked.principals))
        used = (passage for passage in passages if answer.sure and passage.id in cited)
        steps = (p.source for p in used if _leads_to_steps(p, guides(p.path)))
        return calls.Answered(
            answer=answer.model_copy(update={"ranked": ranked}), guide=next(steps, None)
        )

    def shown_for(self, question: str, principals: frozenset[str]) -> list[Passage]:
        """What a model would be given for these words, before any second search."""
        return in_sections(self.library, self._search(question, principals, _RETRIEVED), principals)

    def _to_read(self, asked: calls.AnswerQuestion, found: list[Passage]) -> list[Passage]:
        new = [passage for passage in found if passage.id not in asked.without]
        return in_sections(self.library, new, asked.principals)

    def _search(
        self, question: str, principals: frozenset[str], limit: int, profile: Profile | None = None
    ) -> list[Passage]:
        return _on_record(self.library.search(question, principals, limit, profile))

    def _guides(self, path: str, principals: frozenset[str]) -> calls.Guides | None:
        if not (page := self.library.page(path, principals)):
            return None
        guides = tuple(guides_in(page.markdown))
        steps = "\n".join(step.text for guide in guides for step in guide.steps)
        return calls.Guides(
            title=page.title,
            url=page.url,
            restricted=page.audience != EVERYONE,
            guides=guides,
            markup=markup_on(page).within(steps) if guides else Markup(),
        )


def _on_record(passages: list[Passage]) -> list[Passage]:
    hits = [{"path": p.path, "section": p.section, "score": round(p.score, 2)} for p in passages]
    events.emit("RAG_RETRIEVAL", hits=hits)
    return passages


def _depends_on_platform(question: str, found: Sequence[Passage]) -> bool:
    labels = (passage.source.label for passage in found[:_LIKELY])
    return not named_in(question).platforms and any(
        named_in(label).platforms & COMPUTERS for label in labels
    )


def _leads_to_steps(passage: Passage, page: calls.Guides | None) -> bool:
    """Whether it is part of a procedure, or opens a page that has one."""
    return any(
        passage.section in ("", passage.title, guide.section)
        or any(step.text and step.text.splitlines()[-1] in passage.text for step in guide.steps)
        for guide in (page.guides if page else ())
    )
