"""One of the company's own HTTP APIs, as services call it: one host, no redirect, no second try."""

import json
from typing import Any

from deskhand.config.services import ApiSettings
from deskhand.connectors.checking import check
from deskhand.connectors.http import HttpError, ReadOnlyApi, TooLargeError, basic_header
from deskhand.domain.base import Check
from deskhand.domain.errors import OutcomeUnknownError
from deskhand.runtime.secrets import reveal

_MAX_BYTES = 20_000_000


class CompanyApi(ReadOnlyApi):
    def __init__(self, name: str, settings: ApiSettings) -> None:
        title, timeout = settings.title or name, settings.timeout_seconds
        super().__init__(title, settings.url or "", timeout=timeout, longest_wait=-1)
        self._section, self._settings = f"[apis.{name}]", settings

    def send(self, method: str, path: str, body: Any = None) -> Any:
        changes = method != "GET"
        request = self._request(method, path, self._credentials(), json=body)
        if not changes:
            return self._json(request, changes=False).body
        try:
            _, content = self._send(request, changes=True, max_bytes=_MAX_BYTES)
        except TooLargeError:
            return None
        except HttpError as error:
            if error.status < 400:  # many servers redirect after they have made the change
                raise OutcomeUnknownError(f"{self.name} answered with a redirect.") from error
            raise
        try:
            return json.loads(content)
        except ValueError:
            return None  # its status has said that it is done

    def checks(self) -> list[Check]:
        """Sends nothing, since only a service's file can say which call is harmless."""

        def probe() -> str:
            return "Its secrets have values." if self._credentials() else "It takes no secret."

        return [check(f"API {self.name}", probe, f"Set the secrets that {self._section} names.")]

    def _credentials(self) -> dict[str, str]:
        settings = self._settings
        headers = {name: reveal(reference) for name, reference in settings.headers.items()}
        if user := settings.username:
            user = reveal(user) if user.startswith("secret:") else user
            password = reveal(settings.password) if settings.password else "x"
            headers["Authorization"] = basic_header(user, password)
        return headers
