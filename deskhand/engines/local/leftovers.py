"""Of several requests in a message, which are only offered and which takes the rest along."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from deskhand.domain.decisions import TO_TICKET, Intent
from deskhand.engines.local import grammar
from deskhand.engines.local.continuing import is_for_people
from deskhand.engines.local.impact import ImpactReader
from deskhand.engines.local.in_view import FIRM, REPLY, Placed
from deskhand.engines.local.menu import Menu, is_carrier, is_general
from deskhand.engines.local.needs import Needs

_EXPLAINED = ("workflow", "action", "app_account", "knowledge")
_LEAST_OFFERED, _LEAST_SERVED = -0.3, -0.5  # strengths as a need


def with_asides_offered(intents: Sequence[Intent], placed: list[Placed]) -> list[Placed]:
    """Beside work, little is really off topic."""
    request = next((i for i in intents if is_general(i) and i.route == "request"), None)
    if not request or all(part.intent.route == "out_of_scope" for part in placed):
        return placed
    return [
        Placed(request, part.words, focus=part.words, left_over=True)
        if part.intent.route == "out_of_scope" and not grammar.holds_question(part.words)
        else part
        for part in placed
    ]


def with_doubts_offered(
    menu: Menu, impact: ImpactReader, placed: list[Placed], text: str
) -> list[Placed]:
    """In "I'm locked out and the run closes at four", the rest is why it matters."""
    [first, *more] = placed
    if first.intent.route not in _EXPLAINED or is_carrier(first.intent) or first.matter:
        return placed
    if first.left_over:
        return placed

    def is_doubtful(part: Placed) -> bool:
        if part.matter or part.left_over or not is_general(part.intent):
            return False
        if _is_announced(part, text):
            return False
        if first.intent.route == "workflow" and part.intent.route == "request":
            return True  # what they need it for
        return menu.read(part.words)[0].score < FIRM or bool(impact.read(part.words))

    return [
        first,
        *(replace(p, focus=p.words, left_over=True) if is_doubtful(p) else p for p in more),
    ]


def without_background(needs: Callable[[], Needs], placed: list[Placed], text: str) -> list[Placed]:
    """A reason or a deadline is no request of its own. Its words stay with the one beside it."""

    def is_background(part: Placed) -> bool:
        if part.matter or is_carrier(part.intent) or _is_announced(part, text):
            return False
        clauses = grammar.clauses(part.focus if part.left_over else part.words)
        vague = is_general(part.intent) or part.intent.route == "knowledge"
        if (
            vague
            and part is not placed[0]
            and all(grammar.tells_a_purpose(c.text) for c in clauses)
        ):
            return True
        least = _LEAST_OFFERED if part.left_over else _LEAST_SERVED
        return max(needs().strengths(clauses), default=0) < least

    kept = [part for part in placed if not is_background(part)]
    return kept if any(not part.left_over for part in kept) else placed


def _is_announced(part: Placed, text: str) -> bool:
    words = part.focus if part.left_over else part.words
    return any(clause.is_addition and clause.text in words for clause in grammar.clauses(text))


def with_background(placed: list[Placed], text: str) -> list[Placed]:
    """The one request that people will read takes along the parts that would reach nobody."""

    def reaches_nobody(part: Placed) -> bool:
        for_people = part.matter and is_for_people(part.matter)
        verdict = part.intent is REPLY and not for_people and part.choice not in ("yes", "fixed")
        return (
            part.left_over
            or verdict
            or (part.intent.route == "knowledge" and not grammar.holds_question(part.words))
        )

    read = [part for part in placed if not reaches_nobody(part)]
    if len(read) != 1 or not (
        read[0].intent.route in (*TO_TICKET, "workflow", "security")
        or (read[0].intent.route == "knowledge" and grammar.asks_to_have(read[0].words))
    ):
        return placed
    whole = replace(read[0], words=text, focus=read[0].words, query=read[0].query or read[0].words)
    return [whole if part is read[0] else part for part in placed]


def with_each_offered_once(placed: list[Placed]) -> list[Placed]:
    """Where two offers are about the same words, the one that the desk can do itself stays."""
    specific = [part.focus for part in placed if part.left_over and not is_general(part.intent)]
    return [
        part
        for part in placed
        if not (part.left_over and is_general(part.intent))
        or not any(part.focus in other or other in part.focus for other in specific)
    ]
