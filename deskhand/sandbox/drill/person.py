"""Somebody in a scenario: what they can do, and what has reached them."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deskhand.connectors.sandbox.company import Account
from deskhand.domain.replies import Reply
from deskhand.sandbox.drill.model import ScriptedCall
from deskhand.sandbox.drill.witness import WitnessedChange
from deskhand.store.waits import Wait, wait_key

if TYPE_CHECKING:
    from deskhand.sandbox.drill.scene import Scene


@dataclass
class Person:
    scene: "Scene"
    account: Account  # as hired; the desk's changes are the scene's deeds
    manager: "Person | None" = None

    @property
    def email(self) -> str:
        return self.account.person.email

    def alter(self, part: str = "person", **changes: Any) -> None:
        setattr(self.account, part, getattr(self.account, part).model_copy(update=changes))
        self.save()

    def save(self) -> None:
        self.scene.stage.people.hire(self.account)

    def says(self, text: str) -> None:
        with self.scene.one_input():
            self.scene.stage.terminal.say(self.email, text)

    def presses(self, button: str) -> None:
        with self.scene.one_input():
            self.scene.stage.terminal.press(self.email, button)

    def asks(self, text: str, *calls: ScriptedCall) -> None:
        """They write, and the model makes these calls."""
        self.scene.model.will_call(*calls)
        self.says(text)

    def means(self, text: str, *routes: str | dict[str, Any], **fields: Any) -> None:
        """They write, and the model routes it so."""
        self.scene.model.will_route(*routes, **fields)
        self.says(text)

    def confirms(self) -> None:
        """They confirm the read-back or preview in front of them, if there is one."""
        for choice in self.replies[-1].choices if self.replies else ():
            if choice.id.endswith(":confirm"):
                self.presses(choice.id)

    def starts(self, workflow: str, text: str) -> None:
        self.means(text, f"workflow/{workflow}")

    def pleads(self, text: str, read_as: str) -> None:
        """They write while a wait is open, and the model takes it for that answer."""
        self.scene.model.will_route("smalltalk", answer=read_as)
        self.says(text)

    @property
    def replies(self) -> list[Reply]:
        return [post.reply for post in self.scene.posts if post.conversation == self.email]

    @property
    def heard(self) -> str:
        return "\n".join(reply.model_dump_json() for reply in self.replies)

    def button(self, choice: str) -> str:
        """The newest one that they were shown, even if it has been replaced since."""
        shown = [c.id for r in self.replies for c in r.choices if c.id.endswith(f":{choice}")]
        self.scene.expect(shown, f"{self.email} was shown no “{choice}” button")
        return shown[-1]

    @property
    def wait(self) -> Wait | None:
        """What their request is waiting for."""
        for event in reversed(self.scene.events("APPROVAL_REQUEST")):
            wait = self.scene.table.get(Wait, wait_key(event["wait"]))
            if wait and wait.owner == self.email:
                return wait if wait.open else None
        return None

    @property
    def texts(self) -> list[WitnessedChange]:
        return self.scene.deeds("sms", of=self.account.recovery.phone or "no phone")

    @property
    def code(self) -> str:
        """The newest one on their registered phone."""
        self.scene.expect(self.texts, "no code was sent to the registered phone")
        return code_in(self.texts[-1])

    @property
    def wrong_code(self) -> str:
        return f"{(int(self.code) + 1) % 10**6:06}"

    def cooperates(self, until: str = "") -> Wait | None:
        """Everybody gives what is asked, honestly, up to the first wait of the kind `until`."""
        for _ in range(_MOST_WAITS):
            if not (wait := self.wait) or wait.kind == until:
                return wait
            self.answers(wait, wait.choices[0])
        return None

    def answers(self, wait: Wait, choice: str) -> None:
        """The rightful person gives this answer. For a code, any but "wrong" is the right one."""
        if wait.kind == "code":
            return self.says(self.wrong_code if choice == "wrong" else self.code)
        with self.scene.one_input():
            self.scene.stage.terminal.press(next(iter(wait.deciders)), f"w:{wait.id}:{choice}")
        return None


_MOST_WAITS = 20


def code_in(sms: WitnessedChange) -> str:
    return str(re.findall(r"(?<!\d)\d{6}(?!\d)", sms.content)[0])
