"""Google's APIs, signed in as a service account."""

import json
import time
from collections.abc import Iterator
from typing import Any

from deskhand.config.connectors import GoogleAccount
from deskhand.connectors.http import MAX_PAGES, JsonApi, Params
from deskhand.connectors.oauth import ClientCredentials
from deskhand.domain.base import Check
from deskhand.domain.errors import InputError, UnavailableError
from deskhand.runtime import secrets

SCOPES = "https://www.googleapis.com/auth/"
_LIMITS = (b"ratelimitexceeded", b"quotaexceeded", b"dailylimitexceeded")


class GoogleApi(JsonApi):
    """One scope each, since Google refuses a whole token for one scope that was not granted."""

    def __init__(
        self, name: str, url: str, account: GoogleAccount, scope: str, **patience: float
    ) -> None:
        self._account, self.scope = account, SCOPES + scope
        self.token = ClientCredentials("Google", account.token_url, self._assertion)
        super().__init__(name, url, self.token, **patience)

    def bodies(self, path: str, params: Params = None) -> Iterator[Any]:
        """Each page of a list."""
        query = dict(params or {})
        for _ in range(MAX_PAGES):
            yield (body := self.get(path, query))
            if not body.get("nextPageToken"):
                return
            query["pageToken"] = body["nextPageToken"]
        raise UnavailableError(f"{self.name} sent a list that does not end.")

    def items(self, path: str, key: str, params: Params = None) -> list[Any]:
        """Google leaves out the key of an empty list."""
        return [item for body in self.bodies(path, params) for item in body.get(key, ())]

    def sign_in_check(self) -> Check:
        fix = (
            f"Put the service account's JSON key in the secret {secrets.name_of(self._account.key)}"
            f". With `subject`, also delegate {self.scope} to it in the Admin console."
        )
        return self.token.sign_in_check(self.name, fix)

    def _is_limit(self, status: int, content: bytes) -> bool:
        return status == 429 or (status == 403 and any(s in content.lower() for s in _LIMITS))

    def _assertion(self) -> dict[str, str]:
        import jwt

        account, now = self._account, int(time.time())
        claims = {"scope": self.scope, "aud": account.token_url, "iat": now, "exp": now + 3600}
        if account.subject:
            claims["sub"] = account.subject
        try:
            key = json.loads(secrets.reveal(account.key))
            signed = jwt.encode(claims | {"iss": key["client_email"]}, key["private_key"], "RS256")
        except (ValueError, LookupError, TypeError, jwt.PyJWTError):
            name = secrets.name_of(account.key)
            raise InputError(f"The secret {name} is not a service account's JSON key.") from None
        return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": signed}
