"""What a tool is. It looks first, and hands any change to the gate instead of making it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from deskhand.config.schema import Config
from deskhand.config.texts import Texts
from deskhand.domain.awaited import AwaitsField
from deskhand.domain.base import Frozen
from deskhand.domain.decisions import ToolCall, ToolSpec
from deskhand.domain.forms import FormField, FormLine
from deskhand.domain.outgoing import Advance, Call, Offer, person_offer
from deskhand.domain.people import Employee
from deskhand.domain.receipts import Asker, Outcome, Receipt
from deskhand.ports.connectors import PortName
from deskhand.ports.model import Model
from deskhand.runtime.services import Services
from deskhand.store.cases import Case
from deskhand.store.timers import Timers
from deskhand.text.plain import moment, one_line

# Who chose the call. The first three can only reach tools that are offered.
type Origin = Literal["claude", "local", "mcp", "desk", "workflow", "timer"]
# "verified" is a code, and the manager as well if the recovery policy says so.
type Proof = Literal["verified", "approved", "code", "code_and_manager", "hr"]


class Args(BaseModel):
    """A tool's input. It never says who is asking: that comes from the context."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, str_strip_whitespace=True
    )


class Invocation(Frozen):
    id: str  # of the effect: the same id never changes anything twice
    call: ToolCall
    asker: Asker
    origin: Origin
    case: str = ""
    insist: bool = False
    sure: bool = True  # otherwise a change is read back, and waits for a press
    pressed: bool = False
    undoes: bool = False  # it takes back what a service gave, now that its time is up
    request_id: str = ""
    look: int = 0  # counts the looks at an effect that is still being confirmed


@dataclass(frozen=True)
class Context:
    services: Services
    invocation: Invocation
    person: Employee
    case: Case | None
    model: Model
    concerning: Employee | None = None  # whom it is for, before there is a case
    begun: bool = False  # an earlier try of this call had begun its change

    @property
    def subject(self) -> Employee:
        """Whom it is for. Only a tool that is `for_others` may act on anybody but `person`."""
        order = self.case.order if self.case else None
        return self.concerning or (order.subject if order else self.person)

    @property
    def config(self) -> Config:
        return self.services.config

    @property
    def texts(self) -> Texts:
        return self.services.texts.in_language(self.invocation.asker.language)

    def port[Port](self, connector: Port | None) -> Port:
        assert connector is not None  # a tool is absent without the connectors that it needs
        return connector

    def receipt(self, outcome: Outcome, key: str, /, **values: object) -> Receipt:
        offers = (self.person_offer(),) if outcome in ("refused", "failed") else ()
        return Receipt(outcome=outcome, text=self.texts(key, **values), offers=offers)

    def for_a_person(self, key: str, for_agent: str = "", /, **values: object) -> Receipt:
        """In a service: this is right to do, but we cannot, so it becomes a ticket."""
        why = self.texts(for_agent, **values) if for_agent else ""
        return Receipt(outcome="waiting", text=self.texts(key, **values), for_agent=why)

    def offer(self, label: str, tool: str, /, **args: object) -> Offer:
        call = Call(call=ToolCall(name=tool, args=args))
        return Offer(id="yes", label=label, action=call, style="primary")

    def person_offer(self) -> Offer:
        return person_offer(self.texts("choice.person"))

    def refill(self, name: str, label: str, /, **args: object) -> Offer:
        """A button that makes this call again with other arguments, and no surer than it was."""
        now = self.invocation
        call = Call(call=now.call.given(**args), sure=now.sure, insist=now.insist)
        return Offer(id=name, label=label, action=call)

    def ask(self, field: str, text: str, *offers: Offer, keep: bool = False) -> Receipt:
        """Asks for a missing argument. The call is made again with the answer, which
        is added to what was there if `keep` is set."""
        call = self.invocation.call
        args = {name: value for name, value in call.args.items() if keep or name != field}
        rest = call.model_copy(update={"args": args})
        awaits = AwaitsField(call=rest, name=field, insist=self.invocation.insist)
        return Receipt(
            outcome="waiting", text=text, awaits=awaits, offers=(*offers, self.drop_offer())
        )

    def drop_offer(self) -> Offer:
        return Offer(id="drop", label=self.texts("choice.drop"), action=Advance(move="drop"))

    def moment(self, at: float) -> str:
        return moment(at, self.config.company.zone_of(self.person))

    def later(self, due: float, invocation: Invocation) -> None:
        """Put a call through the gate when it falls due, and tell the person what came of it."""
        name = f"{invocation.id}:{invocation.look}"
        Timers(self.services.table, "tools").set(name, due, invocation, self.person.email)


@dataclass(frozen=True)
class Change:
    """A change that a tool has found to be allowed and needed."""

    proposal: str  # completes "Shall I …?" and "I would …"
    apply: Callable[[], Receipt]
    # After a crash or a lost reply: the receipt, if the change can be shown to have happened.
    reconcile: Callable[[], Receipt | None] | None = None
    repeatable: bool = False  # applying it twice is the same as once
    needs_consent: bool = False
    preview: str = ""  # the words that it would send
    button: str = ""  # what confirms it
    title: str = ""  # as in "your Figma request"
    form: tuple[FormLine, ...] = ()  # what a read-back shows
    corrections: tuple[Offer, ...] = ()  # more buttons for a read-back
    # Arguments that the tool itself had to choose. They are read back, and kept for the press.
    chosen: dict[str, str] = field(default_factory=dict)
    renews: bool = False  # it only gives back what has lapsed
    facts: dict[str, str | bool | float] = field(default_factory=dict)  # for the audit trail


@dataclass(frozen=True)
class Tool[A: BaseModel]:
    name: str
    description: str
    args: type[A]
    run: Callable[[A, Context], Receipt | Change]
    needs: tuple[PortName, ...] = ()  # it is absent without these
    may_use: tuple[PortName, ...] = ()  # where the company has them
    applies: Callable[[Config], bool] = lambda config: True  # otherwise it is absent too
    apis: tuple[str, ...] = ()  # the company's own, which it calls
    external: bool = False  # an MCP server runs it
    writes: bool = False
    offered: bool = True  # to models; otherwise only code and workflows call it
    on_menu: bool = False  # not offered, but the router may choose it
    requires: Proof | None = None  # on the workflow's case
    in_services: bool = False  # only a service's action may run it
    for_others: bool = False  # it acts on `context.subject`
    live_with: tuple[str, ...] = ()  # it is also switched on when all of these are
    only_in: frozenset[str] = frozenset()  # if any, the workflows whose steps alone may run it
    once_per_request: bool = False
    own_account: bool = False  # it acts on the account or the device of whoever is writing
    outside_text: bool = False  # what it reads was written by others, and could steer a model
    unstoppable: bool = False  # takes access away: no switch holds it back, and leavers count
    # The arguments that an engine fills in from a message.
    fields: Callable[[Config], tuple[FormField, ...]] = lambda config: ()
    # Runs after every call, even a stopped or failed one, and may add to its receipt.
    afterwards: Callable[[A, Context, Receipt], Receipt] | None = None

    def on_offer(self) -> bool:
        return self.offered

    @property
    def spec(self) -> ToolSpec:
        schema = self.args.model_json_schema()
        return ToolSpec(name=self.name, description=self.description, input_schema=schema)


def tool[A: BaseModel](
    args: type[A],
    needs: tuple[PortName, ...] = (),
    may_use: tuple[PortName, ...] = (),
    **traits: Any,
) -> Callable[[Callable[[A, Context], Receipt | Change]], Tool[A]]:
    """The function's name is the tool's, and its docstring is what the model reads."""

    def define(run: Callable[[A, Context], Receipt | Change]) -> Tool[A]:
        return Tool(run.__name__, one_line(run.__doc__ or ""), args, run, needs, may_use, **traits)

    return define


def amend(receipt: Receipt, **changes: object) -> Receipt:
    return receipt.model_copy(update=changes)
