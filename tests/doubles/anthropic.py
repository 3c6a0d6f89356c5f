"""The Messages API as Anthropic, Bedrock, Vertex and a compatible server give it.

with AnthropicDouble() as api:                    # sets the secrets' variables while it is open
    settings = ModelSettings(providers=[api.provider()])
    api.will("classify", routes("action/enable_vpn", ("knowledge", "What is the VPN policy?")))
    api.will("answer", cites(("Certificates last 90 days.", "words in the cited passage")))
    api.will("plan", error(529), uses("enable_vpn", ("enable_tool_access", {"tool": "jira"})))
    api.always("plan", uses())                    # once the queue is empty
    ...
    assert api.jobs == ["classify", "answer", "plan", "plan"]

A reply is any function of an `Asked`, and may return another reply. A request that the API would
reject, or that has no reply scripted, also fails the test when the double closes.
"""

import base64
import json
import os
import re
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cache
from itertools import count

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.doubles import anthropic_rules as rules
from tests.doubles.server import Double, Response, route

KINDS = ("anthropic", "bedrock", "vertex", "compatible")
API_KEY, GOOGLE_TOKEN, VERSION = "sk-ant-double", "ya29.double", "2026-10-21"
CLAUDE = r"claude-(haiku|sonnet|opus|fable)-\d(-\d)?"
MODEL_IDS = {
    "anthropic": CLAUDE,
    "bedrock": rf"(global|us|eu|apac)\.anthropic\.{CLAUDE}",
    "vertex": CLAUDE,
    "compatible": ".+",
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_ids = count(1)


@dataclass
class Asked:
    kind: str
    body: dict  # with `model`, wherever this provider puts it

    @property
    def job(self):
        if "tools" in self.body:
            return "plan"
        if self.images:
            return "screenshot"
        return "answer" if self.passages else "classify"

    @property
    def given(self):
        """The JSON object in the first message: `message`, `profile`, `matters`, `requests`..."""
        content = self.body["messages"][0]["content"]
        return json.loads(content) if content[:1] == "{" else {}

    @property
    def images(self):
        blocks = rules.all_blocks(self.body)
        return [base64.b64decode(b["source"]["data"]) for b in blocks if b["type"] == "image"]

    @property
    def instructions(self):
        system = self.body["system"]
        return system if isinstance(system, str) else "".join(block["text"] for block in system)

    @property
    def passages(self):
        found = rules.search_results(self.body)
        texts = ["".join(part["text"] for part in each["content"]) for each in found]
        return texts or [each["text"] for each in self.given.get("passages", [])]

    @property
    def results(self):
        return [b["content"] for b in rules.all_blocks(self.body) if b["type"] == "tool_result"]


def says(*content, stop_reason="end_turn"):
    """Exactly these blocks. A string is a text block."""
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return lambda asked: {"content": blocks, "stop_reason": stop_reason}


def routes(*requests, unsure=False, language="en", platform="", **shared):
    """Each request is its intent, (intent, query), or a dict of its fields. `shared` are fields of
    them all. `args` may be a dict, and `matter=-1` is the latest matter that was sent."""

    def written(request, asked):
        if not isinstance(request, dict):
            values = [request] if isinstance(request, str) else request
            request = dict(zip(("intent", "query"), values, strict=False))
        fields = shared | request
        if isinstance(args := fields.get("args"), dict):
            fields["args"] = [{"name": name, "value": value} for name, value in args.items()]
        if isinstance(place := fields.get("matter"), int):
            fields["matter"] = asked.given["matters"][place]["id"]
        return fields

    def reply(asked):
        listed = [written(request, asked) for request in requests]
        whole = {"unsure": unsure, "language": language, "platform": platform}
        return says(json.dumps({"requests": listed, **whole}))

    return reply


def cites(*statements):
    """Each is an uncited string, or (text, passage): its position, or words that it holds."""

    def reply(asked):
        cited = []
        for each in statements:
            text, *wanted = [each] if isinstance(each, str) else each
            cited.append((text, [_position(passage, asked.passages) for passage in wanted]))
        if results := rules.search_results(asked.body):
            return says(*[_cited_block(*each, results) for each in cited] or ["NO_ANSWER"])
        listed = [{"text": text, "passages": [n + 1 for n in found]} for text, found in cited]
        return says(json.dumps({"statements": listed}))

    return reply


def uses(*tools, text="", stop_reason="tool_use"):
    """Each is a tool's name, or (name, arguments). With none, the model ends its turn."""

    def reply(asked):
        pairs = [(each, {}) if isinstance(each, str) else each for each in tools]
        blocks = [
            {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}
            for name, arguments in pairs
        ]
        stop = stop_reason if tools else "end_turn"
        return says(*([text] if text else []), *blocks, stop_reason=stop)

    return reply


def refuses():
    return says(stop_reason="refusal")


def error(status, retry_after=None, message="Scripted failure"):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    detail = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    return lambda asked: Response(status, {"type": "error", "error": detail}, headers)


class _Hanging(Response):
    pass


def hangs():
    """Until the double closes."""
    return lambda asked: _Hanging(504)


def _versions(kind, model):
    if kind != "bedrock":
        return [VERSION]
    older = [int(number) for number in re.findall(r"\d+", model)] < [4, 7]
    return ["bedrock-2023-05-31"] + ([] if older else [VERSION])


def _position(passage, passages):
    if isinstance(passage, int):
        return passage
    found = [n for n, text in enumerate(passages) if passage in text]
    assert found, f"no passage that was sent holds {passage!r}"
    return found[0]


def _cited_block(text, positions, results):
    citations = [
        {
            "type": "search_result_location",
            "source": results[n % len(results)]["source"],
            "title": results[n % len(results)]["title"],
            "cited_text": results[n % len(results)]["content"][0]["text"],
            "search_result_index": n,
            "start_block_index": 0,
            "end_block_index": 1,
        }
        for n in positions
    ]
    return {"type": "text", "text": text, "citations": citations or None}


@cache
def _google_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class AnthropicDouble(Double):
    def __init__(self):
        super().__init__()
        self.asked: list[Asked] = []  # every model call that passed the checks
        self.api_key = API_KEY
        self._queued = defaultdict(deque)
        self._standing = {}
        self._cached = set()

    def __enter__(self):
        os.environ["ANTHROPIC_API_KEY"] = API_KEY
        return super().__enter__()

    def __exit__(self, *details):
        # Only its own: to restore them all would take away those of a desk that is still running.
        for name in ("ANTHROPIC_API_KEY", "VERTEX_SERVICE_ACCOUNT"):
            os.environ.pop(name, None)
        super().__exit__(*details)

    @property
    def jobs(self):
        return [each.job for each in self.asked]

    def will(self, job, *replies):
        self._queued[job].extend(replies)

    def always(self, job, reply):
        """With "*" as the job, for every job that has no reply of its own."""
        self._standing[job] = reply

    def provider(self, kind="anthropic", **settings):
        """The keys of a `ProviderSettings` that points here."""
        own = {
            "vertex": {"base_url": f"{self.url}/v1", "project": "abc-desk"},
            "compatible": {"base_url": f"{self.url}/compatible", "model": "qwen3:8b"},
        }
        if kind == "vertex":
            os.environ["VERTEX_SERVICE_ACCOUNT"] = self._service_account()
        return {"kind": kind, "base_url": self.url, **own.get(kind, {}), **settings}

    def rate_limited(self, seconds):
        return error(429, seconds)(None)

    @route("POST", "/v1/messages")
    def _anthropic(self, request):
        self._authorise(request, re.escape(f"Bearer {self.api_key}"))
        return self._message("anthropic", request.json, request.headers["anthropic-version"])

    @route("POST", "/compatible/v1/messages")
    def _compatible(self, request):
        return self._message("compatible", request.json, request.headers["anthropic-version"])

    @route("POST", "/model/{model}/invoke")
    def _bedrock(self, request, model):
        signed = r"AWS4-HMAC-SHA256 Credential=\w+/\d{8}/[\w-]+/bedrock/aws4_request, .+"
        self._authorise(request, f"{signed}|Bearer {re.escape(self.api_key)}")
        return self._hosted("bedrock", request.json, model)

    @route(
        "POST",
        "/v1/projects/abc-desk/locations/{region}/publishers/anthropic/models/{model}:rawPredict",
    )
    def _vertex(self, request, region, model):
        self._authorise(request, re.escape(f"Bearer {GOOGLE_TOKEN}"))
        return self._hosted("vertex", request.json, model)

    @route("POST", "/google/token")
    def _google_token(self, request):
        audience = "https://oauth2.googleapis.com/token"
        key = _google_key().public_key()
        claims = jwt.decode(request.form["assertion"], key, ["RS256"], audience=audience)
        assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"
        return {"access_token": GOOGLE_TOKEN, "expires_in": 3600, "token_type": "Bearer"}

    def _service_account(self):
        pem = _google_key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        account = {
            "type": "service_account",
            "client_email": "desk@abc.example",
            "private_key": pem.decode(),
            "token_uri": f"{self.url}/google/token",
        }
        return json.dumps(account)

    def _authorise(self, request, pattern):
        if not re.fullmatch(pattern, request.headers.get("Authorization", "")):
            raise error(401, message="Invalid credentials")(None)

    def _hosted(self, kind, body, model):
        assert "model" not in body, "the model belongs in the path"
        version = body.pop("anthropic_version", None)
        return self._message(kind, {**body, "model": model}, version)

    def _message(self, kind, body, version):
        signer = f"{self.url} {kind}"
        try:
            rules.require(version in _versions(kind, body["model"]), "unknown API version")
            rules.require(len(json.dumps(body)) <= 32 * 2**20, "the request is too large")
            rules.check(body, kind, signer)
        except rules.InvalidRequestError as broken:
            self._crashes.append(f"The API would reject this request: {broken}")
            return error(400, message=str(broken))(None)
        if not re.fullmatch(MODEL_IDS[kind], body["model"]):
            return error(404, message="No such model")(None)
        asked = Asked(kind, body)
        self.asked.append(asked)
        queue, standing = self._queued[asked.job], self._standing
        reply = queue.popleft() if queue else standing.get(asked.job, standing.get("*"))
        assert reply, f"no reply is scripted for {asked.job}"
        while callable(reply):
            reply = reply(asked)
        return reply if isinstance(reply, Response) else self._completed(reply, asked, signer)

    def _completed(self, reply, asked, signer):
        body, content = asked.body, reply["content"]
        if asked.kind != "compatible" and body.get("thinking") != {"type": "disabled"}:
            signature = rules.signature(body, body["messages"], signer)
            content = [{"type": "thinking", "thinking": "", "signature": signature}, *content]
        return {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reply["stop_reason"],
            "usage": self._usage(asked, content),
        }

    def _usage(self, asked, content):
        """A token is four characters. A marked prefix of 512 tokens or more is cached."""
        body = asked.body
        prefix = json.dumps([body["model"], body.get("tools"), body.get("system")])
        cached = len(prefix) // 4 if "cache_control" in prefix and len(prefix) >= 2048 else 0
        usage = {"cache_read_input_tokens": None, "cache_creation_input_tokens": None}
        if cached and asked.kind != "compatible":
            hit = prefix in self._cached
            usage["cache_read_input_tokens" if hit else "cache_creation_input_tokens"] = cached
            self._cached.add(prefix)
        uncached = len(json.dumps(body)) // 4 - sum(filter(None, usage.values()))
        return {**usage, "input_tokens": uncached, "output_tokens": len(json.dumps(content)) // 4}

    def _serve(self, request):
        response = super()._serve(request)
        if isinstance(response, _Hanging):
            self._closing.wait()
        return response
