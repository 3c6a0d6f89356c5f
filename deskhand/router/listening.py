"""A typed message, through a flat list of stages. The first that deals with it ends the turn."""

import time
from collections.abc import Sequence
from dataclasses import replace

from deskhand.domain.calls import SearchEarly
from deskhand.domain.decisions import WITHOUT_EFFECT, Exchange, RouterDecision
from deskhand.domain.errors import DeskhandError, UnavailableError
from deskhand.domain.inbound import Said, digest
from deskhand.domain.outgoing import Pause, saying
from deskhand.features.tickets import intake
from deskhand.router import admin, masked, presses, serving, understanding, unfinished
from deskhand.router.conversation import Conversation, Replies
from deskhand.router.early_search import EarlySearch
from deskhand.runtime import remote
from deskhand.runtime.inbox import MAX_MESSAGE_CHARACTERS
from deskhand.store import attachments
from deskhand.store.outbox import send
from deskhand.store.threads import Turn, turn_key
from deskhand.text.questions import QUESTION_MARKS
from deskhand.text.redaction import Redacted, redact

_MAX_FRAGMENTS = 6
_FILES_BELONG_WITHIN = 1800  # seconds after the last word about a matter


def hear(conversation: Conversation, turn: Turn, said: Said, held: Sequence[Said]) -> Replies:
    """`held` are the fragments that came just before it."""
    if refusal := _too_fast(conversation, turn, said) or _too_long(conversation, said):
        return refusal
    kept, notices = _keep_files(conversation, said)
    if said.attachments and not said.text:
        return notices + (_only_files(conversation, kept) if kept else [])
    asked = any(m.needs_them and not m.wait for m in conversation.matters.current[:1])
    email, texts = conversation.person.email, conversation.texts
    screened = masked.screen(said, email, texts, number_may_answer=asked)
    notices += [saying(notice, personal=not screened.said) for notice in screened.notices]
    if not screened.said:
        return notices
    said = screened.said
    if command := admin.command_in(conversation, said.text):
        return notices + serving.run_command(conversation, command)
    if not said.text.strip():
        return [*notices, saying(texts("message.empty"), personal=False)]
    if not held and (replies := presses.typed(conversation, said)) is not None:
        return notices + replies
    fragments = [*held, said]
    if _is_unfinished(conversation, fragments):
        _hold(conversation, turn, fragments)
        return notices
    return notices + understand(conversation, turn, fragments)


def understand(conversation: Conversation, turn: Turn, fragments: Sequence[Said]) -> Replies:
    texts, joined = conversation.texts, _joined(fragments)
    hidden = joined.pasted_secret and not fragments[-1].pasted_secret
    notices = [saying(texts("message.pasted_secret"), personal=False)] if hidden else []
    turn.fragments = []
    conversation.desk.channel(conversation.address).show_working(conversation.address)
    conversation = replace(conversation, early_search=_search_early(conversation, joined.text))
    try:
        decision = turn.decision or _decide_once(conversation, turn, joined.text)
    except (UnavailableError, remote.FunctionFailedError):
        return notices + _not_understood(conversation, joined.text)
    conversation = replace(
        conversation,
        language=decision.language or conversation.language,
        platform=decision.platform or conversation.platform,
    )
    draft = presses.draft_agreed_to(conversation, joined.text, fragments[0].at)
    shown = draft and draft.model_copy(deep=True)
    replies = serving.serve(conversation, decision)
    if draft and shown:
        replies = intake.file_as_agreed(conversation, draft, shown, replies)
    turn.heard = _as_remembered(conversation, decision)
    return notices + unfinished.bring_back(conversation, replies)


def _joined(fragments: Sequence[Said]) -> Redacted:
    """A password can be recognised by the fragment before it."""
    return redact(" ".join(fragment.text for fragment in fragments))


def _search_early(conversation: Conversation, text: str) -> EarlySearch | None:
    """With no provider, the function that searches also reads the message, so nothing is won."""
    if not text.endswith(QUESTION_MARKS) or not conversation.services.config.model.providers:
        return None
    principals, profile = conversation.person.principals, conversation.profile
    return EarlySearch.begin(SearchEarly(question=text, principals=principals, profile=profile))


def _decide_once(conversation: Conversation, turn: Turn, text: str) -> RouterDecision:
    briefing = understanding.brief(conversation, text)
    turn.decision = decision = understanding.classify(conversation.desk, briefing)
    if any(request.route not in WITHOUT_EFFECT for request in decision.requests):
        conversation.services.table.put(turn_key(turn.id), turn)
    return decision


def _not_understood(conversation: Conversation, text: str) -> Replies:
    """Nothing has screened it either, so they will be asked who should see it."""
    matter = conversation.matters.begin()
    matter.hear(text, "unclear", "request")
    matter.route = "request"
    reply = saying(
        conversation.texts("turn.cannot_route"), conversation.person_offer, personal=False
    )
    return [reply.model_copy(update={"matter": matter.id})]


def _as_remembered(conversation: Conversation, decision: RouterDecision) -> list[Exchange]:
    """For the report, which gets no word of a personal matter."""
    touched = [m for m in conversation.matters if m.touched >= conversation.at]
    if any(matter.personal for matter in touched):
        confidential = conversation.texts("history.confidential")
        return [Exchange(role="employee", text=confidential, route="human")]
    requests = decision.requests[:1] if decision.unsure else decision.requests
    return [Exchange(role="employee", text=r.text, route=r.route) for r in requests]


def _too_fast(conversation: Conversation, turn: Turn, said: Said) -> Replies:
    if turn.decision:
        return []  # a retry of a message that was let in
    services = conversation.services
    count = services.table.count_in_minute(f"rate#{digest(conversation.person.email)}", said.at)
    too_fast = count > services.config.policy.messages_per_minute
    return [saying(conversation.texts("message.too_fast"), personal=False)] if too_fast else []


def _too_long(conversation: Conversation, said: Said) -> Replies:
    text = conversation.texts("message.too_long", limit=f"{MAX_MESSAGE_CHARACTERS:,}")
    return [saying(text, personal=False)] if said.too_long else []


def _keep_files(conversation: Conversation, said: Said) -> tuple[list[str], Replies]:
    """The names of those that were kept, and a word about each of the others."""
    kept, lost = [], []
    for number, file in enumerate(said.attachments):
        try:
            content = conversation.desk.channel(said.address).download(file)
            table, about = conversation.services.table, f"{said.id}-{number}"
            email, address = conversation.person.email, conversation.private_address
            attachments.keep(table, email, address, about, file.name, content)
            kept.append(file.name)
        except DeskhandError:
            text = conversation.texts("message.file_lost", name=file.name)
            lost.append(saying(text, personal=False))
    return kept, lost


def _only_files(conversation: Conversation, names: list[str]) -> Replies:
    """They go with the matter in hand, or else with whatever is written next."""
    matters = conversation.matters
    recent = [m for m in matters.current[:1] if conversation.at - m.touched < _FILES_BELONG_WITHIN]
    matter = next((m for m in recent if m.words or m.ticket), matters.recently_confidential)
    if not matter:
        return [saying(conversation.texts("message.file_kept"), personal=False)]
    attachments.assign(conversation.services.table, conversation.private_address, matter.id)
    replies = intake.take_files(conversation, matter, names)
    return [outgoing.model_copy(update={"matter": matter.id}) for outgoing in replies]


def _is_unfinished(conversation: Conversation, fragments: Sequence[Said]) -> bool:
    text = fragments[-1].text
    if text.endswith(("?", ".", "!", "？", "。")) and not text.endswith(".."):
        return False
    if len(fragments) > 1 and _joined(fragments).pasted_secret:
        return False  # held, it would be stored as it was typed
    pause = conversation.services.config.policy.fragment_pause_seconds
    gathers = conversation.desk.channel(conversation.address).gathers_fragments
    return bool(pause) and gathers and len(fragments) < _MAX_FRAGMENTS


def _hold(conversation: Conversation, turn: Turn, fragments: list[Said]) -> None:
    """What they type next gets into the queue ahead of the pause."""
    said, pause = fragments[-1], conversation.services.config.policy.fragment_pause_seconds
    turn.fragments = fragments
    conversation.desk.channel(said.address).show_working(said.address)
    time.sleep(min(pause, max(0, said.at + pause - time.time())))
    about, email = digest(said.id, "pause"), conversation.person.email
    send(Pause(id=about, address=said.address, email=email, request_id=said.id, after=said.id))
