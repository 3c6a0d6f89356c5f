"""The answer job: a draft in which each statement names the passages that it rests on."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from deskhand.config.models import Job, ProviderSettings
from deskhand.domain.base import Frozen
from deskhand.domain.knowledge import Draft, Inquiry, Passage, Statement
from deskhand.engines.claude.wire import (
    Completion,
    Json,
    Text,
    asking_for_json,
    cached,
    closed_object,
    data_message,
    instructions,
)

_MAX_SEARCH = 300  # characters
_MAX_SAID = 6  # messages
_ALWAYS_READ = 3  # passages
_FAR_BEHIND = 8.0  # the first passage's score. See docs/performance.md.
_SEARCH = re.compile(r"^\W*SEARCH:(.*)", re.M)
_SAME_AS = re.compile(r"^\W*SAME_AS: *(\d{1,2})\b", re.M)
_NOT_COVERED = re.compile(r"\s*\bNOT_COVERED:(.*)")
_SCHEMA = closed_object(
    statements={
        "type": "array",
        "items": closed_object(
            text={"type": "string"}, passages={"type": "array", "items": {"type": "integer"}}
        ),
    },
    not_covered={"type": "array", "items": {"type": "string"}},
    search={"type": "string"},
    same_as={"type": "integer"},
)


class _Supported(Frozen):
    text: str
    passages: tuple[int, ...] = ()


class _Statements(Frozen):
    statements: list[_Supported]
    not_covered: list[str] = []
    search: str = ""
    same_as: int = 0


@dataclass(frozen=True)
class Answering:
    company: str
    inquiry: Inquiry
    passages: Sequence[Passage]
    job: Job = "answer"

    def request(self, provider: ProviderSettings) -> Json:
        form = instructions("answer_cited" if provider.citations else "answer_json")
        system = instructions("answer", company=self.company, form=form)
        if provider.citations:
            asked = {"type": "text", "text": json.dumps(self._asked(), ensure_ascii=False)}
            content = [*map(_search_result, self.passages), asked]
            return {"system": cached(system), "messages": [{"role": "user", "content": content}]}
        numbered = [
            {"id": number, "title": passage.source.label, "text": passage.reading}
            for number, passage in enumerate(self.passages, 1)
        ]
        return {
            **asking_for_json(system, _SCHEMA, provider),
            "messages": [data_message(passages=numbered, **self._asked())],
        }

    def read(self, completion: Completion, provider: ProviderSettings) -> Draft:
        if provider.citations:
            blocks = completion.blocks("text", Text)
            written = "".join(block.text for block in blocks)
            search, missing = "".join(_SEARCH.findall(written)[:1]), _NOT_COVERED.findall(written)
            same_as = int(found[1]) if (found := _SAME_AS.search(written)) else 0
            statements = [
                self._statement(
                    _NOT_COVERED.sub("", block.text),
                    (citation.search_result_index for citation in block.citations or ()),
                )
                for block in blocks
            ]
        else:
            given = completion.as_json(_Statements)
            search, missing, same_as = given.search, given.not_covered, given.same_as
            statements = [
                self._statement(_spaced(each.text, first=not n), (i - 1 for i in each.passages))
                for n, each in enumerate(given.statements)
            ]
        if 0 < same_as <= len(self.inquiry.pinned):
            return Draft(same_as=self.inquiry.pinned[same_as - 1])
        if not any(statement.passages for statement in statements):
            return Draft(search=search.strip()[:_MAX_SEARCH])
        gaps = filter(None, (gap.strip(" .") for gap in missing))
        return Draft(statements=tuple(statements), missing=tuple(gaps))

    def _asked(self) -> Json:
        inquiry, profile = self.inquiry, self.inquiry.profile
        asked = {
            "employee": profile
            and profile.model_dump(mode="json", exclude={"name"}, exclude_defaults=True),
            "said": inquiry.said[-_MAX_SAID:],
            "language": inquiry.language,
            "wants": inquiry.purpose,
            "may_search": inquiry.may_search,
            "pinned": dict(enumerate(inquiry.pinned, 1)),
            "question": inquiry.question,
        }
        return {name: value for name, value in asked.items() if value}

    def _statement(self, text: str, positions: Iterable[int | None]) -> Statement:
        cited = [
            self.passages[n] for n in positions if n is not None and 0 <= n < len(self.passages)
        ]
        if not any("**" in passage.reading for passage in cited):
            text = text.replace("**", "")  # bold, which models write even when told not to
        return Statement(text=text, passages=tuple(dict.fromkeys(each.id for each in cited)))


def worth_reading(passages: Sequence[Passage]) -> list[Passage]:
    """Passages are most of what the model costs, and few are needed where one stands out."""
    filled = [passage for passage in passages if passage.text.strip()]
    near = (p for p in filled[_ALWAYS_READ:] if p.score >= filled[0].score - _FAR_BEHIND)
    return [*filled[:_ALWAYS_READ], *near]


def _search_result(passage: Passage) -> Json:
    return {
        "type": "search_result",
        "source": passage.path,
        "title": passage.source.label or passage.path,
        "content": [{"type": "text", "text": passage.reading}],
        "citations": {"enabled": True},
    }


def _spaced(text: str, *, first: bool) -> str:
    """JSON statements come without the white space between them. A step starts a line."""
    text = text.strip()
    marker = text.partition(" ")[0]
    is_step = marker in ("-", "•") or (marker[:-1].isdigit() and marker[-1] in ".)")
    return text if first else ("\n" if is_step else " ") + text
