"""`deskhand eval`: the router and the answers that a real message gets, scored."""

from argparse import Namespace
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from tqdm import tqdm

from deskhand.cli.documents import index_quietly
from deskhand.cli.scoring import Scores, means, minimums_in, read_rows, report, without_budget
from deskhand.config.schema import Config
from deskhand.domain.calls import AnswerQuestion, Search
from deskhand.domain.decisions import Request, Unrouted
from deskhand.domain.errors import InputError, ModelRefusedError
from deskhand.domain.knowledge import Answer
from deskhand.engines.claude.answering import worth_reading
from deskhand.operations.setup import load
from deskhand.rag.answer.answering import Rag
from deskhand.rag.ingest.sources.build import open_sources
from deskhand.router.answers import wording
from deskhand.router.desk import Desk
from deskhand.router.understanding import Briefing, classify
from deskhand.runtime import events, remote
from deskhand.runtime.inbox import MAX_MESSAGE_CHARACTERS
from deskhand.sandbox.stack import LocalStack
from deskhand.text.plain import one_line
from deskhand.text.redaction import redact

_BRIEF = 1500
_CHANGES_THINGS = ("action", "workflow", "human", "security")
_LABELS = {
    "create_ticket": ("create_incident", "equipment_request"),
    "ticket_status": ("get_ticket", "update_ticket", "escalate_ticket"),
    "app_access": ("enable_tool_access", "check_tool_access", "request_access", "list_apps"),
    "vpn": ("check_vpn_status", "enable_vpn"),
    "slow_laptop": ("run_device_diagnostic",),
    "knowledge": ("check_training", "search_knowledge_base"),
    "human": ("send_email", "notify_manager"),
    "cancel_request": ("cancel", "cancel_ticket"),
}


class LabelledQuestion(BaseModel):
    id: str | int
    question: str
    relevant: list[str] | None = None  # empty: the documents do not answer it
    must_contain: list[str] = []


class Message(BaseModel):
    text: str
    route: str | None = None


def evaluate(options: Namespace) -> int:
    config, minimums = load(options.folder, options.kb), minimums_in(options.min)
    answers = options.kind == "answers"
    rows: list[Any] = read_rows(options.file, LabelledQuestion if answers else Message)
    if answers:
        _refuse_unknown_pages(options.file, rows, config)
        index_quietly(config)
    with LocalStack(without_budget(config)) as stack, events.scoped(events.Scope()):
        seen: list[events.Event] = []
        events.listeners.append(lambda e: seen.append(e) if e["name"].startswith("MODEL") else None)
        desk, shown = stack.wired.desk, tqdm(rows, leave=False, delay=1, disable=None)
        if answers:
            principals = frozenset(group.casefold() for group in options.group)
            results = [_answer(desk, row, principals) for row in shown]
            readable = [_is_shown(stack.wired.rag, r, principals) for r in rows if r.must_contain]
        else:
            results = [_route(desk, row) for row in shown]
        events.listeners.pop()
    scores = _score_answers(rows, results, readable) if answers else _score_routing(rows, results)
    return report(config, options.out, results, scores, seen, minimums)


def _refuse_unknown_pages(file: Path, rows: list[LabelledQuestion], config: Config) -> None:
    """No search could find such a page, so its question would score 0 for a typing error."""
    known = {page.path for source in open_sources(config.sources) for page in source.listings()}
    unknown = [(row, path) for row in rows for path in row.relevant or () if path not in known]
    if unknown:
        row, path = unknown[0]
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(path, known, 1))
        more = f" {len(unknown)} paths in all are unknown." if unknown[1:] else ""
        raise InputError(
            f"{file}, question {row.id}: `relevant` names {path}, "
            f"which is not among the documents.{hint}{more}"
        )


def _as_queued(text: str) -> Briefing:
    return Briefing(Unrouted(text=redact(text.strip()[:MAX_MESSAGE_CHARACTERS]).text), False)


def _answer(desk: Desk, row: LabelledQuestion, principals: frozenset[str]) -> dict[str, Any]:
    message = _as_queued(row.question)
    decision, answer = classify(desk, message), Answer()
    for request in decision.requests:
        if request.route not in ("knowledge", "fault") and (
            request.route != "out_of_scope" or request.sure
        ):
            continue
        asked = AnswerQuestion(
            question=request.text,
            principals=principals,
            said=(message.message.text,),
            language=decision.language,
            only_if_sure=request.route == "out_of_scope",
        )
        try:
            answer = remote.call(asked).answer
        except ModelRefusedError:
            continue
        if answer.sources:
            break
    # A question that went to a tool or a workflow is not answered, but its search still counts.
    search = Search(question=message.message.text, principals=principals)
    ranked = answer.ranked or dict.fromkeys(passage.path for passage in remote.call(search))
    texts = desk.services.texts.in_language(decision.language)
    return {
        "id": row.id,
        "ranked": list(ranked),
        "answered": bool(answer.sources),
        "sure": answer.sure,
        "text": wording(answer, texts),
        "sources": list(dict.fromkeys(source.path for source in answer.sources)),
        "route": label_of(decision.requests[0]),
    }


def _is_shown(rag: Rag, row: LabelledQuestion, principals: frozenset[str]) -> bool:
    passages = worth_reading(rag.shown_for(row.question, principals))
    return _has_any("\n".join(passage.reading for passage in passages), row.must_contain)


def _route(desk: Desk, row: Message) -> dict[str, Any]:
    decision = classify(desk, _as_queued(row.text))
    acts = not decision.unsure and any(r.route in _CHANGES_THINGS for r in decision.requests)
    label = label_of(decision.requests[0])
    return {"text": row.text, "route": label, "unsure": decision.unsure, "acts": acts}


def label_of(request: Request) -> str:
    by_target = request.target and request.route in ("action", "workflow", "request")
    name = request.target if by_target else request.route
    return next((label for label, names in _LABELS.items() if name in names), name)


def _score_answers(
    rows: list[LabelledQuestion], results: list[dict[str, Any]], readable: list[bool]
) -> Scores:
    pairs = list(zip(rows, results, strict=True))
    answerable = [(row, result) for row, result in pairs if row.relevant]
    checkable = [(row, result) for row, result in pairs if row.must_contain]
    checkable += [(row, result) for row, result in pairs if checkable and row.relevant == []]
    return means(
        first_page=(
            "the first page is a right one",
            (bool(set(r["ranked"][:1]) & set(q.relevant or ())) for q, r in answerable),
        ),
        holds_answer=(
            f"the reply holds the answer, in at most {_BRIEF} characters",
            (_holds(result, row.must_contain) for row, result in pairs if row.must_contain),
        ),
        sure_right=(
            "replies worded as answers that hold the answer",
            (_holds(r, q.must_contain) for q, r in checkable if r["sure"]),
        ),
        right_sure=(
            "replies that hold the answer and are worded as one",
            (r["sure"] for q, r in checkable if _holds(r, q.must_contain)),
        ),
        shown=("what Claude would be shown holds the answer", readable),
        answered=("answerable questions answered", (r["answered"] for _, r in answerable)),
        declined=(
            "unanswerable questions whose reply is not worded as an answer",
            (not result["sure"] for row, result in pairs if row.relevant == []),
        ),
    )


def _holds(result: dict[str, Any], phrases: list[str]) -> bool:
    reply = result["text"]
    return _has_any(reply, phrases) and result["answered"] and len(reply) <= _BRIEF


def _has_any(whole: str, phrases: list[str]) -> bool:
    def plain(text: str) -> str:
        return one_line(text.replace("\n>", " ").casefold())

    return any(plain(phrase) in plain(whole) for phrase in phrases)


def _score_routing(rows: list[Message], results: list[dict[str, Any]]) -> Scores:
    by_label = defaultdict(list)
    for row, result in zip(rows, results, strict=True):
        if row.route:
            by_label[row.route].append(result)
    recalls = means(
        **{
            label: (f"recall, of {len(found)}", [result["route"] == label for result in found])
            for label, found in sorted(by_label.items())
        }
    )
    idle = by_label["smalltalk"] + by_label["out_of_scope"]
    return recalls | means(
        mean_recall=("mean recall per label", (recall for recall, _ in recalls.values())),
        harmless=("small talk and off-topic that starts nothing", (not r["acts"] for r in idle)),
        sure=("routed without asking", (not result["unsure"] for result in results)),
    )
