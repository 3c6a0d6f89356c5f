from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deskhand.channels import chat
from deskhand.channels.splitting import split_reply
from deskhand.channels.teams import cards
from deskhand.channels.teams.addresses import address_of
from deskhand.channels.teams.api import TeamsApi
from deskhand.config.chat import TeamsSettings
from deskhand.connectors.checking import check
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.domain.inbound import Address, Attachment, digest
from deskhand.domain.replies import Reply
from deskhand.runtime import secrets
from deskhand.runtime.caching import remembered
from deskhand.store.table import DAY, Key, Record, Table, in_seconds

_NOT_STAFF = ("anonymous", "bot", "federated", "guest")
_CONTACT_KEPT_SECONDS = 90 * DAY


class TeamsContact(Record):
    """How to start a chat with somebody who has written to us."""

    person: str
    service_url: str


class TeamsChannel:
    gathers_fragments = True
    shows_forms = True

    def __init__(self, settings: TeamsSettings, words: chat.TextByKey, table: Table) -> None:
        self._settings = settings
        self._words = words
        self._table = table
        self._api = TeamsApi(settings)
        self._email_of = remembered(self._look_up_email)
        self._chat_with = remembered(self._open_chat)

    def identify(self, sender: str, address: Address) -> str:
        return self._email_of(address.route["service_url"], address.route["conversation"], sender)

    def direct(self, email: str) -> Address:
        return self._chat_with(chat.admitted(email, self._settings))

    def show_working(self, address: Address) -> None:
        with suppress(DeskhandError):
            self._api.send(address, {"type": "typing"})

    def split(self, reply: Reply) -> list[Reply]:
        return split_reply(reply, lambda part: cards.fits(part, self._words))

    def post(self, address: Address, reply: Reply, images: Mapping[str, bytes]) -> str:
        post_id = self._api.send(address, cards.message(reply, self._words))
        chat.show_images(
            reply, images, lambda *image: self._api.send(address, cards.picture(*image))
        )
        return post_id

    def settle(self, address: Address, post_id: str, reply: Reply, outcome: str) -> None:
        settled = cards.message(
            reply.model_copy(update={"choices": (), "inputs": ()}), self._words, outcome
        )
        self._api.update(address, post_id, settled)

    def download(self, attachment: Attachment) -> bytes:
        return self._api.download(attachment.location)

    def checks(self) -> list[Check]:
        from deskhand.channels.teams.tokens import signing_keys  # PyJWT is slow to import

        secret = secrets.name_of(self._settings.client_secret)
        credentials = check(
            "Teams credentials",
            lambda: self._api.sign_in() and "Microsoft accepts them.",
            f"Compare app_id and tenant_id with the app registration, and store the value (not "
            f"the id) of an unexpired client secret as the secret {secret}.",
        )
        keys = check(
            "Teams signing keys",
            lambda: f"{signing_keys(self._settings.keys_url).fetch()} are endorsed for Teams.",
            f"Allow outbound requests to {self._settings.keys_url}.",
        )
        checks = [credentials, keys, chat.allowed_users_check("Teams", self._settings)]
        if credentials.result == "ok":
            search = check(
                "Teams people search",
                self._probe_search,
                "Grant the app registration Microsoft Graph's application permission "
                "User.ReadBasic.All. Until then, only people who have written can be messaged.",
                needed=False,
            )
            checks.append(search)
        return checks

    def _look_up_email(self, service_url: str, conversation: str, sender: str) -> str:
        member = self._api.member(service_url, conversation, sender)
        email = self._vetted_email(member)
        if person := member.get("aadObjectId") or member.get("objectId"):
            contact = TeamsContact(
                person=person.lower(),
                service_url=service_url,
                owner=email,
                expires=in_seconds(_CONTACT_KEPT_SECONDS),
            )
            self._table.put(_contact_key(email), contact)
        return email

    def _open_chat(self, email: str) -> Address:
        contact = self._table.get(TeamsContact, _contact_key(email)) or self._search_for(email)
        conversation = self._api.open_chat(contact.service_url, contact.person)
        member = self._api.member(contact.service_url, conversation, contact.person)
        if self._vetted_email(member) != email:
            raise RefusedError("That address no longer belongs to the same Teams account.")
        return address_of(contact.person, contact.service_url, conversation, private=True)

    def _search_for(self, email: str) -> TeamsContact:
        if len(found := self._api.people_with(email)) != 1:
            raise RefusedError("No single Teams account has that address.")
        return TeamsContact(person=found[0].lower(), service_url=self._settings.api_url)

    def _vetted_email(self, member: dict[str, Any]) -> str:
        principal = member.get("userPrincipalName") or ""
        if (member.get("tenantId") or "").lower() != self._settings.tenant_id:
            raise chat.refused("This Teams account belongs to another organization.")
        if (member.get("userRole") or "").lower() in _NOT_STAFF or "#EXT#" in principal.upper():
            raise chat.refused("This Teams account is a guest or a bot.")
        if not (email := member.get("email") or principal):
            raise chat.refused("This Teams account has no e-mail address.")
        return chat.admitted(email, self._settings)

    def _probe_search(self) -> str:
        self._api.people_with("nobody@example.invalid")
        return "People can be found by their address."


def _contact_key(email: str) -> Key:
    return Key(f"teams-contact#{digest(email)}")
