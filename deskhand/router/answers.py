"""Answers from the documents, and what people make of them."""

from contextlib import suppress
from functools import reduce

from deskhand.config.texts import Texts
from deskhand.domain.calls import Answered, AnswerQuestion, UseTool
from deskhand.domain.decisions import Request, ToolCall
from deskhand.domain.errors import ModelRefusedError, UnavailableError
from deskhand.domain.knowledge import Answer, Purpose
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Feedback, Offer, Outgoing, Walk, saying
from deskhand.domain.replies import Reply
from deskhand.router.conversation import Conversation, Replies
from deskhand.runtime import events, remote

_DOWN = (UnavailableError, remote.FunctionFailedError)


def answer(conversation: Conversation, matter: Matter, request: Request) -> Replies:
    """Nothing means that the model refused, so a person takes it."""
    matter.query, matter.outcome = request.text, "unanswered"
    off_topic = request.route != "knowledge"
    try:
        if is_stopped(conversation):
            key = "answer.stopped"
        # An engine that only guesses cannot know what a handbook covers.
        elif off_topic and request.sure:
            key = "router.out_of_scope"
        elif found := _look_up(
            conversation, matter, request.text, only_if_sure=off_topic, topic=request.topic
        ):
            return [_with_feedback(conversation, matter, found)]
        else:
            key = "router.out_of_scope" if off_topic else "answer.unknown"
    except ModelRefusedError:
        return []
    except _DOWN:
        key = "router.out_of_scope" if off_topic else "answer.search_down"
    offer = _person_offer(conversation, matter)
    return [saying(conversation.texts(key), offer, personal=matter.personal)]


def if_found(conversation: Conversation, matter: Matter, asked: Request, *offers: Offer) -> Replies:
    """Answer if the documents surely do, and otherwise say nothing."""
    found = find(conversation, matter, asked.text, topic=asked.topic)
    return [_with_feedback(conversation, matter, found, *offers)] if found else []


def find(
    conversation: Conversation,
    matter: Matter,
    question: str,
    purpose: Purpose = "answer",
    *,
    topic: str = "",
) -> Answered | None:
    """For where the documents are only a help, and the matter goes on without them."""
    if is_stopped(conversation):
        return None
    try:
        return _look_up(
            conversation, matter, question, only_if_sure=True, purpose=purpose, topic=topic
        )
    except (*_DOWN, ModelRefusedError):
        return None


def show(
    conversation: Conversation, matter: Matter, answered: Answered, text: str, *offers: Offer
) -> Outgoing:
    """The reply, with a record of it for agents and for corrections."""
    found, texts = answered.answer, conversation.texts
    if answered.guide:
        start = Walk(path=answered.guide.path, section=answered.guide.section)
        offers += (Offer(id="walk", label=texts("choice.walk"), action=start, style="primary"),)
    pages = "; ".join(dict.fromkeys(source.label for source in found.sources))
    shown = texts("history.shown", pages=texts("history.restricted") if found.restricted else pages)
    matter.shown.append(shown)
    conversation.services.corrections.note_told(
        conversation.person.email, conversation.address, found.sources, restricted=found.restricted
    )
    reply = Reply(
        text=text,
        sources=found.sources,
        sources_heading=texts("channel.sources"),
        markup=found.markup,
        personal=found.restricted or matter.personal,
    )
    return Outgoing(reply=reply, offers=offers, remembered_as=shown)


def wording(answer: Answer, texts: Texts) -> str:
    """A quotation is never dressed as a verdict, nor the nearest section as an answer."""
    if not answer.sources:
        return texts("answer.unknown")
    if answer.sure:
        text = answer.text
        if answer.missing:
            text = texts("answer.partly", answer=text, missing="; ".join(answer.missing))
        return texts("answer.quoted" if answer.quoted else "answer.written", answer=text)
    if not answer.missing:
        return texts("answer.nearest", answer=answer.text)
    words = (texts("answer.word", word=word) for word in answer.missing)
    missing = reduce(
        lambda first, second: texts("answer.either", first=first, second=second), words
    )
    return texts("answer.nearest_without", answer=answer.text, missing=missing)


def take_feedback(conversation: Conversation, matter: Matter, feedback: Feedback) -> Replies:
    events.emit("FEEDBACK", helped=feedback.helped, about=feedback.about)
    matter.outcome = "solved" if feedback.helped else "unanswered"
    matter.stop_waiting()
    if feedback.helped:
        return [saying(conversation.texts("answer.glad"), personal=False)]
    offer = _person_offer(conversation, matter).model_copy(update={"style": "primary"})
    return [saying(conversation.texts("answer.sorry"), offer, personal=matter.personal)]


def platform_of(conversation: Conversation, matter: Matter) -> str:
    """Asking the inventory takes a call, so it is done only where the platform decides."""
    known = conversation.profile.platform
    if not known and conversation.services.connectors.devices:
        call, asker = ToolCall(name="find_device"), conversation.asker(matter)
        with suppress(remote.FunctionFailedError):
            found = remote.call(UseTool(id=conversation.turn_id, asker=asker, call=call))
            return str(found.facts.get("platform", ""))
    return known


def is_stopped(conversation: Conversation) -> bool:
    return conversation.services.is_stopped("knowledge")


def _look_up(
    conversation: Conversation,
    matter: Matter,
    question: str,
    *,
    only_if_sure: bool,
    purpose: Purpose = "answer",
    topic: str = "",
) -> Answered | None:
    profile = conversation.profile
    asked = AnswerQuestion(
        question=question,
        topic=topic,
        principals=conversation.person.principals,
        profile=profile,
        said=tuple(matter.words[-1:] if matter.confidential else matter.words),
        language=conversation.language,
        only_if_sure=only_if_sure,
        purpose=purpose,
        without=tuple(matter.plan.passages) if purpose == "fix" else (),
        platform_findable=not profile.platform and bool(conversation.services.connectors.devices),
    )
    early = conversation.early_search
    answered = remote.call(asked.model_copy(update={"found": early and early.found_for(asked)}))
    if answered.needs_platform:
        profile = profile.model_copy(update={"platform": platform_of(conversation, matter)})
        again = {"profile": profile, "platform_findable": False}
        answered = remote.call(asked.model_copy(update=again))
    return answered if answered.answer.sources else None


def _with_feedback(
    conversation: Conversation, matter: Matter, answered: Answered, *more: Offer
) -> Outgoing:
    texts, about, found = conversation.texts, events.current().request_id, answered.answer
    helped = Offer(
        id="yes", label=texts("choice.helped"), action=Feedback(helped=True, about=about)
    )
    person = _person_offer(conversation, matter)
    if found.sure:
        no_help = Feedback(helped=False, about=about)
        offers = [helped, Offer(id="no", label=texts("choice.no_help"), action=no_help), *more]
        offers += [person] if matter.personal or found.missing else []
    else:  # the question is whether they want a person, so a typed yes must mean that
        offers = [person, helped.model_copy(update={"id": "helped"}), *more]
    matter.outcome = "answered" if found.sure else "unanswered"
    if matter.route == "out_of_scope":  # the documents have shown that guess wrong
        matter.route = "knowledge"
        matter.history[-1] = matter.history[-1].model_copy(update={"route": "knowledge"})
    return show(conversation, matter, answered, wording(found, texts), *offers)


def _person_offer(conversation: Conversation, matter: Matter) -> Offer:
    offer, label = conversation.person_offer, conversation.texts("choice.talk_to_hr")
    return offer.model_copy(update={"label": label}) if matter.confidential else offer
