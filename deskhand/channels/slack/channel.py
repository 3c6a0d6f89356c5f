from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from deskhand.channels import chat
from deskhand.channels.slack import blocks
from deskhand.channels.slack.addresses import direct_address
from deskhand.channels.slack.api import header, web_api
from deskhand.channels.slack.ingress import SIGNING_SECRET
from deskhand.channels.slack.manifest import SCOPES
from deskhand.channels.splitting import split_reply
from deskhand.config.chat import SlackSettings
from deskhand.connectors.checking import check
from deskhand.connectors.http import ReadOnlyApi, token
from deskhand.domain.base import Check
from deskhand.domain.errors import DeskhandError, RefusedError
from deskhand.domain.inbound import Address, Attachment
from deskhand.domain.replies import Image, Reply
from deskhand.runtime import secrets
from deskhand.runtime.caching import remembered
from deskhand.text.plain import clip

_MAX_ALT_TEXT_CHARACTERS = 1_000


class SlackChannel:
    gathers_fragments = True
    shows_forms = True

    def __init__(self, settings: SlackSettings, words: chat.TextByKey) -> None:
        self._settings = settings
        self._words = words
        self._email_of = remembered(self._look_up_email)
        self._user_with = remembered(self._look_up_user)
        self._dm_with = remembered(self._open_dm)
        self._status_under: dict[str, str] = {}  # by conversation: the message that shows it
        api = urlsplit(settings.api_url)
        file_host = f"files.{api.netloc}" if api.scheme == "https" else api.netloc
        self._files = ReadOnlyApi("Slack", f"{api.scheme}://{file_host}", token(settings.bot_token))

    def identify(self, sender: str, address: Address) -> str:
        return self._email_of(sender)

    def direct(self, email: str) -> Address:
        user = self._user_with(email)
        return direct_address(user, channel=self._dm_with(user))

    def show_working(self, address: Address) -> None:
        thread = address.route.get("thread")
        if under := thread or address.route.get("message"):
            self._set_status(address, under, self._words("channel.working"))
            if not thread:  # Slack clears a status itself only when we post in its thread
                self._status_under[address.key] = under

    def split(self, reply: Reply) -> list[Reply]:
        return split_reply(reply, lambda part: blocks.fits(part, self._words("channel.sources")))

    def post(self, address: Address, reply: Reply, images: Mapping[str, bytes]) -> str:
        heading = self._words("channel.sources")
        with web_api(self._settings) as slack:
            posted = slack.chat_postMessage(
                channel=self._channel(address),
                thread_ts=address.route.get("thread") or None,
                blocks=blocks.render(reply, heading),
                text=blocks.notification(reply.text or heading),
                mrkdwn=False,
                parse="none",
                unfurl_links=False,
                unfurl_media=False,
            )
        if under := self._status_under.pop(address.key, None):
            self._set_status(address, under, "")
        chat.show_images(reply, images, lambda *image: self._upload(address, *image))
        return str(posted["ts"])

    def settle(self, address: Address, post_id: str, reply: Reply, outcome: str) -> None:
        with web_api(self._settings) as slack:
            slack.chat_update(
                channel=self._channel(address),
                ts=post_id,
                blocks=blocks.render_settled(reply, self._words("channel.sources"), outcome),
                text=blocks.notification(f"{reply.text}\n{outcome}"),
                parse="none",
            )

    def download(self, attachment: Attachment) -> bytes:
        if not attachment.location.startswith(f"{self._files.base_url}/files-pri/"):
            raise RefusedError("That file is not stored in Slack.")
        content = self._files.download(attachment.location, max_bytes=chat.MAX_DOWNLOAD_BYTES)
        # Without access, Slack answers 200 with its sign-in page.
        if content[:14].lower() == b"<!doctype html" and not attachment.media_type.startswith(
            "text/"
        ):
            raise RefusedError("Slack did not hand over the file. Does the app have files:read?")
        return content

    def checks(self) -> list[Check]:
        token_name = secrets.name_of(self._settings.bot_token)
        bot_token = check(
            "Slack bot token",
            lambda: f"Installed in {self._installation()[0]}.",
            f"Install the app, and store its Bot User OAuth Token as the secret {token_name}.",
        )
        checks = [
            check(
                "Slack signing secret",
                lambda: secrets.reveal(SIGNING_SECRET) and "It has a value.",
                "Copy the Signing Secret from the app's Basic Information page.",
            ),
            chat.allowed_users_check("Slack", self._settings),
            bot_token,
        ]
        if bot_token.result == "ok":
            scopes_fix = "Add them under OAuth & Permissions, then reinstall the app."
            checks += [
                check("Slack scopes", self._probe_scopes, scopes_fix),
                check("Slack allowed teams", self._probe_team, "Add it to allowed_teams."),
            ]
        return checks

    def _look_up_email(self, user: str) -> str:
        with web_api(self._settings) as slack:
            return self._vetted_email(slack.users_info(user=user)["user"])

    def _look_up_user(self, email: str) -> str:
        with web_api(self._settings) as slack:
            user = slack.users_lookupByEmail(email=email)["user"]
        self._vetted_email(user)
        return str(user["id"])

    def _vetted_email(self, user: dict[str, Any]) -> str:
        # `is_stranger` is false for an outsider who shares a channel, so the team decides.
        grid = user.get("enterprise_user") or {}
        teams = {user.get("team_id"), grid.get("enterprise_id"), *(grid.get("teams") or ())}
        if teams.isdisjoint(self._settings.allowed_teams):
            raise chat.refused("This Slack account is not in an allowed workspace.")
        if user.get("is_restricted") or user.get("is_ultra_restricted"):
            raise chat.refused("This Slack account is a guest.")
        if user.get("deleted") or user.get("is_bot"):
            raise chat.refused("This Slack account is deactivated or a bot.")
        # Not `is_email_confirmed`, which stays false for some who joined by single sign-on.
        if user.get("is_invited_user"):
            raise chat.refused("This Slack account has not accepted its invitation.")
        if not (email := (user.get("profile") or {}).get("email")):
            raise chat.refused("This Slack account has no e-mail address.")
        return chat.admitted(email, self._settings)

    def _open_dm(self, user: str) -> str:
        with web_api(self._settings) as slack:
            return str(slack.conversations_open(users=user)["channel"]["id"])

    def _channel(self, address: Address) -> str:
        return address.route.get("channel") or self._dm_with(address.route["user"])

    def _set_status(self, address: Address, under: str, status: str) -> None:
        with suppress(DeskhandError), web_api(self._settings) as slack:
            channel = self._channel(address)
            slack.assistant_threads_setStatus(channel_id=channel, thread_ts=under, status=status)

    def _upload(self, address: Address, image: Image, content: bytes) -> None:
        with web_api(self._settings) as slack:
            slack.files_upload_v2(
                file=content,
                filename=PurePosixPath(image.name).name or "image",
                alt_txt=clip(image.alt, _MAX_ALT_TEXT_CHARACTERS) or None,
                channel=self._channel(address),
                thread_ts=address.route.get("thread") or None,
            )

    def _installation(self) -> tuple[str, str, set[str]]:
        """The workspace, its Grid organization if any, and the scopes granted."""
        with web_api(self._settings) as slack:
            found = slack.auth_test()
        scopes = set(header(found, "x-oauth-scopes").replace(" ", "").split(","))
        return found["team_id"], found.get("enterprise_id", ""), scopes

    def _probe_scopes(self) -> str:
        if missing := set(SCOPES) - self._installation()[2]:
            raise RefusedError(f"The app lacks {', '.join(sorted(missing))}.")
        return "All are granted."

    def _probe_team(self) -> str:
        team, grid, _ = self._installation()
        if {team, grid}.isdisjoint(self._settings.allowed_teams):
            raise RefusedError(f"The app's own workspace, {team}, is not allowed.")
        return ", ".join(self._settings.allowed_teams)
