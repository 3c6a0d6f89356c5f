import time

import pytest

from deskhand.connectors.checking import check
from deskhand.connectors.http import HttpError, JsonApi, ReadOnlyApi, TooLargeError
from deskhand.domain.errors import OutcomeUnknownError, RefusedError, UnavailableError
from deskhand.runtime import events
from deskhand.text.paths import segment
from tests.doubles.server import Double, Response, route


class Shop(Double):
    def __init__(self):
        super().__init__()
        self.orders = 0

    @route("GET", "/items/{name}")
    def item(self, request, name):
        return {"name": name}

    @route("GET", "/list")
    def listing(self, request):
        link = request.query.get("next")
        return Response(200, [1], {"Link": f'<{link}>; rel="next"'} if link else {})

    @route("GET", "/moved")
    def moved(self, request):
        return Response(302, None, {"Location": request.query["to"]})

    @route("POST", "/orders")
    def order(self, request):
        self.orders += 1
        return Response(201, {"id": self.orders}, {"Set-Cookie": "session=1"})


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.fixture
def api(shop):
    return JsonApi("Shop", shop.url, lambda: "Bearer s3cret")


def test_a_value_stays_inside_its_path_segment(api):
    assert api.get(f"/items/{segment('../a?b#c')}") == {"name": "../a?b#c"}
    with pytest.raises(RefusedError):
        segment("..")


@pytest.mark.parametrize("fault", [{"status": 502}, {"drop": True}, {"status": 200, "body": "<p>"}])
def test_an_unclear_answer_is_unavailable_for_a_read_and_unknown_for_a_write(shop, api, fault):
    shop.fail(**fault, done=True, times=2)
    with pytest.raises(UnavailableError):
        api.get("/items/a")
    with pytest.raises(OutcomeUnknownError):
        api.post("/orders")
    assert shop.orders == 1


def test_a_call_ends_at_the_requests_deadline(shop, api):
    shop.fail(delay=30)
    with events.scoped(events.Scope(deadline=time.time() + 0.5)):
        with pytest.raises(OutcomeUnknownError):
            api.post("/orders")
        with pytest.raises(UnavailableError, match="no time left"):
            api.post("/orders")
    assert shop.orders == 1


def test_a_write_that_never_connected_is_safe_to_repeat():
    with Shop() as shop:
        api = JsonApi("Shop", shop.url)
    with pytest.raises(UnavailableError):
        api.post("/orders")


def test_a_brief_rate_limit_is_waited_out_and_a_long_one_reported(shop, api):
    shop.fail(retry_after=0.01, times=2)
    assert api.post("/orders") == {"id": 1}
    shop.fail(status=429, headers={"X-Rate-Limit-Reset": str(int(time.time()) + 600)})
    with pytest.raises(UnavailableError) as raised:
        api.post("/orders")
    assert 500 < raised.value.retry_after <= 600


def test_a_service_that_keeps_failing_is_left_alone(shop, api):
    shop.fail(status=500, times=9)
    for _ in range(6):
        with pytest.raises(UnavailableError):
            api.get("/items/a")
    assert len(shop.requests) == 3


def test_a_refusal_carries_the_status_and_the_vendors_reason(shop, api):
    shop.fail(status=400, body={"errors": {"size": "is required"}})
    with pytest.raises(HttpError, match="size: is required") as raised:
        api.post("/orders")
    assert (raised.value.status, raised.value.body) == (400, {"errors": {"size": "is required"}})


def test_credentials_never_reach_another_host(shop, api):
    with Shop() as other:
        with pytest.raises(RefusedError, match="another host"):
            list(api.pages("/list", {"next": f"{other.url}/list"}))
        with pytest.raises(HttpError):
            api.get("/moved", {"to": f"{other.url}/list"})
        assert not other.requests
        assert api.download("/moved", {"to": f"{other.url}/list"}, max_bytes=9) == b"[1]"
        assert "Authorization" not in other.requests[0].headers
    assert list(api.pages("/list", {"next": f"{shop.url}/list"})) == [[1], [1]]


def test_a_download_past_its_limit_is_refused(api):
    with pytest.raises(TooLargeError):
        api.download("/items/long", max_bytes=5)


def test_no_session_is_kept(shop, api):
    api.post("/orders")
    api.post("/orders")
    assert "Cookie" not in shop.requests[1].headers


def test_a_malformed_secret_is_not_quoted(shop):
    with pytest.raises(RefusedError) as raised:
        JsonApi("Shop", shop.url, lambda: "Bearer s3\ncret").get("/list")
    assert "s3" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_the_read_only_client_offers_nothing_but_reads():
    offered = {name for name in dir(ReadOnlyApi) if not name.startswith("_")}
    assert offered == {"get", "find", "page", "pages", "download"}


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (401, {"error": "invalid_client", "error_description": "AADSTS7000222"}, "AADSTS7000222"),
        (401, {"error": "unauthorized_client"}, "unauthorized_client"),
        (401, "Client must be authenticated", "Client must be authenticated"),
        (
            400,
            {"errorSummary": "Invalid", "errorCauses": [{"errorSummary": "No scope"}]},
            "No scope",
        ),
        (403, {"error": {"message": "Failed", "detail": "ACL Exception"}}, "ACL Exception"),
        (404, {"errors": [{"title": "No such space"}]}, "No such space"),
        (503, {"message": "Instance is hibernating"}, "Instance is hibernating"),
    ],
)
def test_doctor_gives_the_vendors_own_reason(status, body, reason):
    with Double() as vendor:
        vendor.fail(status=status, body=body)
        assert reason in check("It", lambda: ReadOnlyApi("It", vendor.url).get("/"), "").detail


def test_doctor_says_why_a_host_could_not_be_reached():
    with Double() as gone:
        api = ReadOnlyApi("It", gone.url)
    assert "refused" in check("It", lambda: api.get("/"), "").detail
