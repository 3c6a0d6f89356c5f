"""Asks what an agent would otherwise have to. A model's own question is checked first."""

from deskhand.domain.awaited import AwaitsDetails
from deskhand.domain.decisions import Question
from deskhand.domain.matters import Matter
from deskhand.domain.outgoing import Advance, Move, Offer, saying
from deskhand.features.recovery.requests import RESET
from deskhand.rag.answer.grounding_claims import claims_in
from deskhand.router.conversation import Conversation, Replies
from deskhand.router.desk import Desk
from deskhand.text.plain import one_line
from deskhand.text.questions import is_only_a_question

_OF_A_FAULT = ("symptom", "impact", "when")
_MOVES: dict[str, tuple[Move, ...]] = {"impact": ("blocked", "skip")}


def ask(conversation: Conversation, matter: Matter, question: Question) -> Replies:
    """Nothing, if it may not be asked."""
    texts = conversation.texts
    if matter.route == "request" and question.topic in _OF_A_FAULT:  # it was first taken for one
        question = Question(topic="details")
    if question in matter.plan.asked and question.topic != "urgency":
        return []
    if question.text:
        if not _only_asks(asked := one_line(question.text)) or is_recovering(conversation):
            return []
        text = texts("intake.own_question", question=asked)
    elif texts.template(key := f"intake.ask_{question.topic}"):
        text = asked = texts(key)
    else:
        return []
    first = not (matter.plan.asked or matter.plan.passages or matter.plan.guide)
    lead = texts.template(key := f"intake.lead_{matter.route}") if first else None
    matter.plan.asked.append(question)
    matter.shown.append(texts("intake.asked", question=asked))
    offers = (
        Offer(id=move, label=texts(f"choice.{move}"), action=Advance(move=move))
        for move in (*_MOVES.get(question.topic, ()), "file", "drop")
    )
    more = (
        [conversation.offer_of(RESET, "reset")]
        if matter.route == "app_account" and conversation.desk.intent_of(RESET)
        else []
    )
    more = [offer.model_copy(update={"label": texts("choice.company_password")}) for offer in more]
    more = more or runner_up(conversation, matter)
    *moves, drop = offers
    asking = saying(text, *moves, *more, drop, awaits=AwaitsDetails(stage="question"))
    return [saying(texts(key)), asking] if lead and question.topic != "urgency" else [asking]


def runner_up(conversation: Conversation, matter: Matter) -> list[Offer]:
    """On the way to a ticket, a button for what they may have meant instead."""
    perhaps = matter.plan.perhaps
    return [conversation.offer_of(perhaps, "perhaps")] if perhaps else []


def wording(conversation: Conversation, question: Question) -> str:
    return question.text or conversation.texts.template(f"intake.ask_{question.topic}") or ""


def is_recovery(desk: Desk, name: str) -> bool:
    """Any workflow that asks for a code counts."""
    steps = desk.workflows[name].steps() if name in desk.workflows else ()
    return any(step.get("step") == "verify" for _, step in steps)


def _only_asks(text: str) -> bool:
    return is_only_a_question(text) and not any(claims_in(text))


def is_recovering(conversation: Conversation) -> bool:
    """At any step of it, and on any channel."""
    running = conversation.services.cases.running(conversation.person.email)
    return any(is_recovery(conversation.desk, case.workflow) for case in running)
