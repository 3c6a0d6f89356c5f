"""`deskhand demo`: a company on sandbox systems, on local mode, in a browser."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from deskhand.channels.web.channel import WebChannel
from deskhand.channels.web.transcript import NAME as WEB
from deskhand.config.console import ConsoleSettings
from deskhand.config.load import CONFIG_FILE, SANDBOX_CONFIG
from deskhand.config.policy import Switches
from deskhand.config.schema import Config
from deskhand.config.web import WebSettings
from deskhand.domain.base import Check
from deskhand.domain.calls import ClassifyLocally, Search
from deskhand.domain.decisions import Unrouted
from deskhand.domain.errors import UnavailableError
from deskhand.operations.setup import load, with_people
from deskhand.runtime import remote
from deskhand.runtime.secrets import SESSION_KEY, WEBHOOK_SECRET
from deskhand.sandbox.demo.gateway import Gateway
from deskhand.sandbox.demo.site import DemoSite
from deskhand.sandbox.isolation import isolated
from deskhand.sandbox.resources import STACK
from deskhand.sandbox.stack import LocalStack
from deskhand.sandbox.wiring import StandIns
from deskhand.store.table import Table

# Sections are copied by name, so one that is added to the config later stays out.
_COMPANYS_OWN = (
    *("company", "people", "policy", "retention", "model", "access", "outages", "queues"),
    *("learned_queues", "examples", "workflows", "services", "lists", "rewordings", "translations"),
)
_SAMPLE_ROLES = ConsoleSettings(
    operators=("helpdesk@abc.example",), readers=("helpdesk@abc.example",), knowledge_owners=("hr",)
)


def demo_config(kb: Path | None, folder: Path = SANDBOX_CONFIG.parent) -> Config:
    """Here anybody can be anybody, so it reaches none of the company's systems."""
    own = with_people(load(folder, kb), folder)
    return Config(
        **{name: getattr(own, name) for name in _COMPANYS_OWN},
        **isolated(own),
        console=own.console if (folder / CONFIG_FILE).exists() else _SAMPLE_ROLES,
        switches=Switches(stopped=own.switches.stopped),
        web=WebSettings(issuer="https://login.abc.example", client_id="demo"),  # never called
    )


class _ChatWithoutSignIn(WebChannel):
    def checks(self) -> list[Check]:
        return [Check(name="Web sign-in", result="ok", detail="The demo needs none.")]


@contextmanager
def serving(gateway: Gateway, config: Config, *, with_month: bool = False) -> Iterator[LocalStack]:
    chat = _ChatWithoutSignIn(config, Table(STACK))
    stand_ins = StandIns({WEB: chat}, secrets=(SESSION_KEY, WEBHOOK_SECRET))
    with LocalStack(config, gateway.url, stand_ins=stand_ins) as stack:
        _warm_up(stack)
        with gateway.answering(DemoSite(stack, with_month=with_month).serve):
            yield stack


def _warm_up(stack: LocalStack) -> None:
    """Loads the local models. It asks Claude nothing, since that would be paid for."""
    stack.tick()
    with suppress(UnavailableError):  # the chat says what is down
        remote.call(ClassifyLocally(message=Unrouted(text="Hello")))
        remote.call(Search(question="Who can help?", principals=frozenset()))
