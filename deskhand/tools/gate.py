"""Every tool call passes here: identity, policy, consent, dry run, once-only, audit."""

import json
import time
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from deskhand.config.texts import quoted
from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.domain.inbound import digest
from deskhand.domain.receipts import Receipt
from deskhand.ports.model import Model
from deskhand.runtime import events
from deskhand.runtime.services import Services
from deskhand.store.cases import Case
from deskhand.tools import effects, read_back
from deskhand.tools.proof import HAND_OFF, has_proof
from deskhand.tools.registry import Registry
from deskhand.tools.tool import Change, Context, Invocation, Origin, Tool

CONFIRM_WORKFLOW = "confirm"
_MODELS = ("claude", "local", "mcp")


@dataclass(frozen=True)
class Gate:
    services: Services
    registry: Registry
    model: Model

    def run(self, invocation: Invocation, case: Case | None = None) -> Receipt:
        """`case` is the invocation's, from a caller that has only just read it."""
        started = time.monotonic()
        if not case or case.id != invocation.case:
            case = self.services.cases.find(invocation.case) if invocation.case else None
        context = Context(self.services, invocation, invocation.asker.person, case, self.model)
        tool = self.registry.tools.get(invocation.call.name)
        if tool and invocation.undoes:
            tool = replace(tool, unstoppable=True)
        if tool and _may_choose(invocation.origin, tool):
            name, receipt = tool.name, self._run_tool(tool, context)
            if tool.outside_text:
                receipt = receipt.model_copy(update={"outside_text": True})
        else:
            name, receipt = "unknown", context.receipt("refused", "tool.unknown")
        events.emit(
            "MCP_TOOL_CALL",
            tool=name,
            origin=invocation.origin,
            outcome=receipt.outcome,
            facts=receipt.facts,
            ms=round((time.monotonic() - started) * 1000),
        )
        return receipt

    def _run_tool(self, tool: Tool[Any], context: Context) -> Receipt:
        try:
            args = tool.args.model_validate(context.invocation.call.args)
        except ValidationError as error:
            problems = error.errors(include_input=False, include_url=False, include_context=False)
            receipt = context.receipt("refused", "tool.bad_arguments")
            hint = f"Invalid arguments: {json.dumps(problems)}"
            return receipt.model_copy(update={"observation": True, "for_model": hint})
        earlier = effects.earlier(context) if tool.writes else None
        if earlier and earlier.receipt:
            receipt = earlier.receipt
        else:
            try:
                receipt = self._check_and_change(tool, args, context, earlier)
            except DeskhandError as error:
                receipt = effects.interrupted(context, error, writes=tool.writes)
        return tool.afterwards(args, context, receipt) if tool.afterwards else receipt

    def _check_and_change(
        self, tool: Tool[Any], args: Any, context: Context, earlier: effects.Effect | None
    ) -> Receipt:
        order = context.case.order if context.case else None
        if self._is_stopped(tool, order.service.name if order else "") and not earlier:
            return context.receipt("failed", "tool.stopped")
        if tool.writes and not tool.unstoppable:
            try:
                context = replace(context, person=self.services.employee(context.person.email))
            except RefusedError as refusal:
                return Receipt(outcome="refused", text=str(refusal))
        if not has_proof(tool, context):
            return context.receipt("refused", "tool.no_proof")
        change = tool.run(args, replace(context, begun=bool(earlier)))
        if isinstance(change, Receipt):
            return effects.nothing_to_change(context, change) if tool.writes else change
        assert tool.writes
        if earlier:
            return effects.resume(context, earlier, change)
        if self._is_dry_run(tool, context):
            return context.receipt("dry_run", "dry_run.tool", proposal=change.proposal)
        if self._lacks_consent(change, context):
            return self._ask_consent(change, context)
        if self._is_a_guess(tool, change, context):
            return read_back.of(change, context)
        return effects.apply_once(context, change)

    def _is_stopped(self, tool: Tool[Any], service: str) -> bool:
        """A service's requests that are under way stop with it, and go to a person."""
        if not can_be_stopped(tool):
            return False
        withdrawn = bool(service) and (
            service not in self.registry.catalog or self.services.is_stopped(service)
        )
        return withdrawn or self.services.is_stopped(tool.name)

    def _is_dry_run(self, tool: Tool[Any], context: Context) -> bool:
        if context.case and context.case.order and not tool.unstoppable:
            service = self.registry.tools.get(context.case.name)  # its switch covers its actions
            return not self.registry.live(service or tool)
        rehearsal = bool(context.case and context.case.rehearsal) and not tool.unstoppable
        return rehearsal or not self.registry.live(tool)

    def _lacks_consent(self, change: Change, context: Context) -> bool:
        if case := context.case:
            waived = not self.services.config.policy.confirm_escalations and not case.proposed
            return change.needs_consent and not case.confirmed and not waived
        return change.needs_consent

    def _is_a_guess(self, tool: Tool[Any], change: Change, context: Context) -> bool:
        invocation = context.invocation
        if context.case or invocation.origin in ("mcp", "timer"):
            return False
        harmless = change.renews and self.registry.sandboxed(tool)
        return (not invocation.sure and not harmless) or (
            bool(change.chosen) and not invocation.pressed
        )

    def _ask_consent(self, change: Change, context: Context) -> Receipt:
        invocation = context.invocation
        preview = f"\n{quoted(change.preview)}" if change.preview else ""
        _, joined = self.services.cases.start(
            invocation.id,
            CONFIRM_WORKFLOW,
            invocation.asker,
            subject=digest(invocation.asker.address.key, change.proposal, change.preview),
            proposed=invocation.call.given(**change.chosen),
            insist=invocation.insist,
            values={"proposal": f"{change.proposal}?{preview}", "button": change.button},
        )
        return Receipt(outcome="waiting", text=context.texts("tool.awaits_you") if joined else "")


def can_be_stopped(tool: Tool[Any]) -> bool:
    """The way to a person cannot, although it has a dry run like any other change."""
    return not tool.unstoppable and tool.name != HAND_OFF


def _may_choose(origin: Origin, tool: Tool[Any]) -> bool:
    return origin not in _MODELS or (tool.on_menu and origin != "mcp") or tool.on_offer()
