"""The base of the strict doubles: a real HTTP server on loopback, with faults on demand.

class Shop(Double):
    @route("GET", "/items/{name}")
    def item(self, request, name):
        return {"name": name}       # JSON with 200; or return or raise a Response

with Shop() as shop:
    shop.fail("GET /items", status=500)
"""

import json
import re
import threading
import traceback
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str  # as sent, still percent-encoded
    query: dict[str, str]
    headers: Message
    body: bytes

    @property
    def json(self):
        if self.headers.get_content_type() != "application/json":
            raise Response(415, {"message": "Unsupported media type"})
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Response(Exception):  # noqa: N818 - returned as often as raised
    status: int = 200
    body: Any = None  # bytes and str are sent as they are, anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str
    response: Response | None
    delay: float
    drop: bool
    done: bool
    skip: int
    times: float


def route(method, template):
    """`{name}` matches one segment of the path and `{name:path}` several."""
    pattern = re.sub(r"\\{(\w+):path\\}", r"(?P<\1>.+)", re.escape(template))
    pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", pattern)

    def mark(handler):
        handler.routes = [*getattr(handler, "routes", []), (method, re.compile(pattern))]
        return handler

    return mark


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # with the default of 5, a burst of connections waits for seconds


class Double:
    """Handlers run one at a time. One that crashes fails the test when the double closes."""

    def __init__(self):
        self.requests: list[Request] = []
        self._faults: list[Fault] = []
        self._crashes: list[str] = []
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._server = Server(("127.0.0.1", 0), _Handler)
        self._server.double = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        marked = [
            (method, pattern, getattr(self, name))
            for cls in type(self).__mro__
            for name, member in vars(cls).items()
            for method, pattern in getattr(member, "routes", [])
        ]
        self._routes = sorted(marked, key=lambda entry: entry[1].groups)  # literal paths first

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self._crashes, self._crashes[0]

    def admit(self, request):
        """Runs before every handler. Raise a Response to refuse, say for bad credentials."""

    def inspect(self, request, response):
        """Runs after every handler, say to check the exchange against a spec."""

    def rate_limited(self, seconds):
        """This vendor's 429."""
        return Response(429, {"message": "Too many requests"}, {"Retry-After": str(seconds)})

    def fail(
        self,
        pattern="",
        *,
        status=None,
        body=None,
        headers=None,
        retry_after=None,
        delay=0,
        drop=False,
        done=False,
        skip=0,
        times=1,
    ):
        """Spoils `times` requests whose "METHOD /path" matches the regex, after `skip` good ones.

        `retry_after` answers 429. `drop` closes the connection with no reply. With `done`, the
        work is done before the reply is spoilt. `delay` alone only makes the reply late.
        """
        response = Response(status, body, headers or {}) if status else None
        if retry_after is not None:
            response = self.rate_limited(retry_after)
        self._faults.append(Fault(pattern, response, delay, drop, done, skip, times))

    def lose_reply(self, pattern, **when):
        """Does the work, then drops the connection."""
        self.fail(pattern, drop=True, done=True, **when)

    def heal(self):
        self._faults.clear()

    def calls(self, pattern):
        return [request for request in self.requests if re.search(pattern, str(request))]

    def _serve(self, request):
        with self._lock:
            self.requests.append(request)
            fault = self._fault_for(request)
            if not fault:
                return self._handle(request)
            spoilt = fault.drop or fault.response
            response = self._handle(request) if fault.done or not spoilt else None
        self._closing.wait(fault.delay)
        return None if fault.drop else fault.response or response

    def _fault_for(self, request):
        for fault in self._faults:
            if fault.times and re.search(fault.pattern, str(request)):
                if not fault.skip:
                    fault.times -= 1
                    return fault
                fault.skip -= 1
        return None

    def _handle(self, request):
        try:
            try:
                self.admit(request)
                result = self._dispatch(request)
            except Response as refusal:
                return refusal
            response = result if isinstance(result, Response) else Response(200, result)
            self.inspect(request, response)
            return response
        except Exception:
            self._crashes.append(f"{request}\n{traceback.format_exc()}")
            return Response(500, {"message": "The double crashed"})

    def _dispatch(self, request):
        for method, pattern, handler in self._routes:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                return handler(request, **{k: unquote(v) for k, v in match.groupdict().items()})
        raise AssertionError("the double has no such route")


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def respond(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        response = self.server.double._serve(
            Request(self.command, url.path, query, self.headers, body)
        )
        if response is None:
            return
        content, kind = response.body, "application/octet-stream"
        if isinstance(content, str):
            content, kind = content.encode(), "text/html; charset=utf-8"
        elif content is not None and not isinstance(content, bytes):
            content, kind = json.dumps(content).encode(), "application/json"
        self.send_response(response.status)
        headers = {"Content-Type": kind, "Content-Length": len(content or b""), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content or b"")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the client gave up waiting
            self.close_connection = True

    def log_message(self, *_):
        pass
