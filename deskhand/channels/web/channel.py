"""Web chat as a channel. It only stores what is said; the page comes and fetches it."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from deskhand.channels.web.transcript import Transcript, TranscriptEntry, address_of
from deskhand.config.schema import Config
from deskhand.domain.base import Check
from deskhand.domain.inbound import Address, Attachment, digest
from deskhand.domain.replies import Reply
from deskhand.store import attachments
from deskhand.store.table import Table


@dataclass(frozen=True)
class WebChannel:
    config: Config
    table: Table
    gathers_fragments: bool = False
    shows_forms: bool = True

    def identify(self, sender: str, address: Address) -> str:
        """The web function names the sender from their session, never from the request."""
        return sender

    def direct(self, email: str) -> Address:
        return address_of(email)

    def show_working(self, address: Address) -> None:
        """The page shows it from the moment that a message is sent."""

    def split(self, reply: Reply) -> list[Reply]:
        return [reply]

    def post(self, address: Address, reply: Reply, images: Mapping[str, bytes]) -> str:
        # Pictures are fetched when they are looked at, so that the page's audience still decides.
        shown = tuple(image for image in reply.images if image.name in images)
        reply = reply.model_copy(update={"images": shown})
        entry = TranscriptEntry(kind="post", id=uuid.uuid4().hex, at=time.time(), reply=reply)
        self._add(address, entry)
        return entry.id

    def settle(self, address: Address, post_id: str, reply: Reply, outcome: str) -> None:
        about, said = digest(post_id, outcome), Reply(text=outcome)
        self._add(
            address,
            TranscriptEntry(kind="settled", id=about, at=time.time(), reply=said, settles=post_id),
        )

    def download(self, attachment: Attachment) -> bytes:
        return attachments.content_at(attachment.location)

    def checks(self) -> list[Check]:
        from deskhand.channels.web.oidc import provider_for

        return provider_for(self.config.web).checks() if self.config.web else []

    def _add(self, address: Address, entry: TranscriptEntry) -> None:
        days = self.config.retention.conversation_days
        Transcript(self.table, address.conversation).add(entry, days)
