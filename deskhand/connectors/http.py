"""A small JSON client that turns every failure into one of our errors.

`ReadOnlyApi` can only send GET. `JsonApi` adds the calls that change something.
"""

import base64
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2

from deskhand.domain.errors import OutcomeUnknownError, RefusedError, UnavailableError
from deskhand.runtime import events, secrets
from deskhand.runtime.breaker import Breaker

type Authorization = Callable[[], str]  # gives the header's value, when a call needs it
type Params = Mapping[str, str | int | bool] | None
type Headers = Mapping[str, str] | None

MAX_JSON_BYTES = 50_000_000
MAX_PAGES = 2_000
_CONNECT_SECONDS = 2.0
_ATTEMPTS = 3
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class HttpError(RefusedError):
    """A 4xx answer. `body` is its JSON, or its text."""

    def __init__(self, message: str, status: int, body: Any) -> None:
        super().__init__(message)
        self.status = status
        self.body = body


class TooLargeError(RefusedError):
    """The answer passed the size limit."""


@dataclass(frozen=True)
class ResultsPage:
    body: Any
    headers: Mapping[str, str]
    next_link: str | None  # from the Link header


def basic(user: str, secret: str) -> Authorization:
    """`secret` is a `secret:NAME` reference."""
    return lambda: basic_header(user, secrets.reveal(secret))


def basic_header(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def token(secret: str, scheme: str = "Bearer") -> Authorization:
    return lambda: f"{scheme} {secrets.reveal(secret)}"


def odata_string(value: str) -> str:
    """A string in one of Microsoft Graph's filters."""
    return "'" + value.replace("'", "''") + "'"


@contextmanager
def tolerating(status: int) -> Iterator[None]:
    """For a refusal that only says that there is nothing to do, or nothing to find."""
    try:
        yield
    except HttpError as error:
        if error.status != status:
            raise


class ReadOnlyApi:
    """A path is appended to the base URL. A whole URL must be on the same host."""

    def __init__(
        self,
        name: str,
        base_url: str,
        authorization: Authorization | None = None,
        *,
        timeout: float = 5,
        longest_wait: float = 2,
        usual_wait: float = 1,
    ) -> None:
        self.name = name
        self.base_url = base_url.rstrip("/")
        self._authorization = authorization
        self._timeout = timeout
        self._longest_wait = longest_wait  # for a rate limit; a longer one is left to the caller
        self._usual_wait = usual_wait  # for one that does not say how long it lasts
        self._breaker = Breaker()

    def get(self, path: str, params: Params = None, *, headers: Headers = None) -> Any:
        return self.page(path, params, headers=headers).body

    def find(self, path: str, params: Params = None) -> Any:
        """Like `get`, but None for 404."""
        with tolerating(404):
            return self.get(path, params)
        return None

    def page(self, path: str, params: Params = None, *, headers: Headers = None) -> ResultsPage:
        return self._json(self._request("GET", path, headers, params=params), changes=False)

    def pages(
        self,
        path: str,
        params: Params = None,
        *,
        next_link: Callable[[ResultsPage], str | None] = lambda page: page.next_link,
        headers: Headers = None,
    ) -> Iterator[Any]:
        """The body of each page."""
        for _ in range(MAX_PAGES):
            page = self.page(path, params, headers=headers)
            yield page.body
            if not (link := next_link(page)):
                return
            path, params = link, None
        raise UnavailableError(f"{self.name} sent a list that does not end.")

    def download(self, path: str, params: Params = None, *, max_bytes: int) -> bytes:
        """Follows redirects. One to another host is followed without the credentials."""
        request = self._request("GET", path, {"Accept": "*/*"}, params=params)
        return self._send(request, changes=False, max_bytes=max_bytes, redirects=True)[1]

    def _request(self, method: str, path: str, headers: Headers, **parts: Any) -> httpx2.Request:
        try:
            url = httpx2.URL(self.base_url + path if path.startswith("/") else path)
        except httpx2.InvalidURL as error:
            raise RefusedError(f"An address for {self.name} is not valid.") from error
        base = httpx2.URL(self.base_url)
        if (url.scheme, url.host, url.port) != (base.scheme, base.host, base.port):
            raise RefusedError(f"{self.name} pointed to another host ({url.host}); not followed.")
        headers = {"Accept": "application/json", **(headers or {})}
        return _client().build_request(method, url, headers=headers, **parts)

    def _json(self, request: httpx2.Request, *, changes: bool) -> ResultsPage:
        response, content = self._send(request, changes=changes, max_bytes=MAX_JSON_BYTES)
        try:
            body = json.loads(content) if content or not changes else None
        except ValueError as error:
            raise self._failure("did not answer in JSON", unclear=changes) from error
        return ResultsPage(body, response.headers, response.links.get("next", {}).get("url"))

    def _send(
        self, request: httpx2.Request, *, changes: bool, max_bytes: int, redirects: bool = False
    ) -> tuple[httpx2.Response, bytes]:
        if self._breaker.tripped:
            message = f"{self.name} keeps failing, so it is being left alone for a moment."
            raise UnavailableError(message, self._breaker.pause_seconds)
        for attempt in range(1, _ATTEMPTS + 1):
            response, content = self._exchange(request, changes, max_bytes, redirects)
            if not self._is_limit(response.status_code, content):
                break
            wait = _retry_after(response.headers, self._usual_wait)
            if attempt == _ATTEMPTS or wait > min(self._longest_wait, events.seconds_left() - 1):
                raise UnavailableError(f"{self.name} is limiting our requests.", wait)
            time.sleep(wait)
        self._judge(response, content, changes)
        return response, content

    def _is_limit(self, status: int, content: bytes) -> bool:
        return status == 429

    def _exchange(
        self, request: httpx2.Request, changes: bool, max_bytes: int, redirects: bool
    ) -> tuple[httpx2.Response, bytes]:
        if self._authorization:
            request.headers["Authorization"] = self._authorization()
        seconds = min(self._timeout, events.seconds_left())
        if seconds <= 0:
            raise UnavailableError(f"There was no time left to ask {self.name}.")
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        request.extensions["timeout"] = timeout.as_dict()
        try:
            response = _client().send(request, stream=True, follow_redirects=redirects)
            try:
                return response, self._read(response, max_bytes)
            finally:
                response.close()
        except _NEVER_SENT as error:
            raise self._failure("could not be reached", unclear=False) from error
        except httpx2.LocalProtocolError:
            # Its message would quote the header, which holds the secret.
            raise RefusedError(f"The credentials for {self.name} hold a line break.") from None
        except httpx2.HTTPError as error:
            raise self._failure("did not answer", unclear=changes) from error

    def _read(self, response: httpx2.Response, max_bytes: int) -> bytes:
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > max_bytes and response.is_success:
                raise TooLargeError(f"{self.name} sent more than {max_bytes:,} bytes.")
            if len(content) > max(max_bytes, MAX_JSON_BYTES) or events.seconds_left() <= 0:
                raise httpx2.ReadTimeout("the answer did not end in time")
        return bytes(content)

    def _judge(self, response: httpx2.Response, content: bytes, changes: bool) -> None:
        status = response.status_code
        if status >= 500:
            wait = _retry_after(response.headers) if "Retry-After" in response.headers else None
            what = f"failed with HTTP {status}{_because(_body(content))}".rstrip(".")
            raise self._failure(what, unclear=changes, retry_after=wait)
        self._breaker.succeeded()
        # Atlassian serves an expired token as an anonymous visitor: 200, and nothing found.
        if "FAILED" in response.headers.get("X-Seraph-LoginReason", ""):
            status = 401
        if status < 300:
            return
        body = _body(content)
        what = "did not accept our credentials" if status == 401 else f"refused with HTTP {status}"
        raise HttpError(f"{self.name} {what}{_because(body)}", status, body)

    def _failure(self, what: str, *, unclear: bool, retry_after: float | None = None) -> Exception:
        self._breaker.failed()
        if unclear:
            return OutcomeUnknownError(f"{self.name} {what}, and may have made the change.")
        return UnavailableError(f"{self.name} {what}.", retry_after)


class JsonApi(ReadOnlyApi):
    def post(
        self, path: str, body: Any = None, params: Params = None, *, headers: Headers = None
    ) -> Any:
        return self.write("POST", path, json=body, params=params, headers=headers)

    def put(self, path: str, body: Any = None) -> Any:
        return self.write("PUT", path, json=body)

    def delete(self, path: str) -> Any:
        return self.write("DELETE", path)

    def write(self, method: str, path: str, *, headers: Headers = None, **parts: Any) -> Any:
        """`parts` are httpx's `json`, `params`, `content` or `files`."""
        return self._json(self._request(method, path, headers, **parts), changes=True).body

    def query(self, path: str, **parts: Any) -> Any:
        """A POST that changes nothing, such as a search, so that no outcome is unknown."""
        return self._json(self._request("POST", path, None, **parts), changes=False).body


@cache
def _client() -> httpx2.Client:
    # A session cookie would outlive a revoked token, and makes ServiceNow serve calls one by one.
    return httpx2.Client(cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


def _retry_after(headers: Mapping[str, str], otherwise: float = 1) -> float:
    try:
        if "X-Rate-Limit-Reset" in headers:  # Okta gives the moment, not the delay
            return max(0.0, float(headers["X-Rate-Limit-Reset"]) - time.time())
        return max(0.0, float(headers["Retry-After"]))
    except (KeyError, ValueError):
        return otherwise


def _body(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return content[:2000].decode(errors="replace")


def _because(body: Any) -> str:
    """Ends a sentence with the explanation in an error body, in any vendor's form."""
    # A proxy's web page is no explanation.
    said: list[Any] = [body] if isinstance(body, str) and "<" not in body else []
    if isinstance(body, dict):
        said = [body.get(key) for key in ("errorSummary", "errorMessage", "error_description")]
        said += [body.get("message"), *(body.get("errorMessages") or [])]
        error, errors = body.get("error"), body.get("errors") or body.get("errorCauses")
        if isinstance(error, dict):
            said += [error.get("message") or error.get("code"), error.get("detail")]
        elif not any(said):
            said.append(error)
        if isinstance(errors, dict):
            said += [f"{field}: {text}" for field, text in errors.items()]
        elif isinstance(errors, list):
            said += [e.get("errorSummary") or e.get("title") for e in errors if isinstance(e, dict)]
    reason = " ".join(" ".join(text for text in said if isinstance(text, str)).split())[:300]
    return f": {reason}" if reason else "."
