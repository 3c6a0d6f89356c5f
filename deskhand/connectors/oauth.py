"""OAuth client-credentials tokens, kept until shortly before they expire."""

import threading
import time
from collections.abc import Callable

from deskhand.connectors.checking import check
from deskhand.connectors.http import JsonApi
from deskhand.domain.base import Check
from deskhand.runtime import secrets
from deskhand.text.paths import segment

MICROSOFT_LOGIN = "https://login.microsoftonline.com"
_RENEW_EARLY_SECONDS = 120


class ClientCredentials:
    """An `Authorization` for `ReadOnlyApi` and `JsonApi`. `form` proves who the client is."""

    def __init__(self, name: str, token_url: str, form: Callable[[], dict[str, str]]) -> None:
        self._api = JsonApi(f"{name} sign-in", token_url)
        self._issuer, self._form = name, form
        self._lock = threading.Lock()
        self._header = ""
        self._good_until = 0.0

    def __call__(self) -> str:
        with self._lock:
            if time.time() >= self._good_until:
                form = {"grant_type": "client_credentials", **self._form()}
                grant = self._api.query(self._api.base_url, data=form)
                self._header = f"Bearer {grant['access_token']}"
                self._good_until = time.time() + float(grant["expires_in"]) - _RENEW_EARLY_SECONDS
            return self._header

    def sign_in_check(self, system: str, fix: str) -> Check:
        return check(f"{system} sign-in", lambda: self() and f"{self._issuer} issued a token.", fix)


def microsoft_token(
    tenant_id: str, client_id: str, client_secret: str, scope: str, login_url: str = MICROSOFT_LOGIN
) -> ClientCredentials:
    """`client_secret` is a `secret:NAME` reference."""
    return ClientCredentials(
        "Microsoft",
        f"{login_url}/{segment(tenant_id)}/oauth2/v2.0/token",
        lambda: {
            "client_id": client_id,
            "client_secret": secrets.reveal(client_secret),
            "scope": scope,
        },
    )
