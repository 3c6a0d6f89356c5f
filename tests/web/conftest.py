from contextlib import contextmanager
from urllib.parse import urljoin

import pytest

from tests.support.web_face import Browser


@pytest.fixture
def desk(open_desk):
    return open_desk("web")


@pytest.fixture
def erin(desk):
    return Browser("employee@abc.example")


@pytest.fixture
def open_page(chromium):
    """A page that fails its test on a script error, a CSP violation or an outside request."""

    @contextmanager
    def opened(url, **options):
        faults, own = [], urljoin(url, "/")

        def refuse(route):
            faults.append(f"outside request to {route.request.url}")
            route.abort()

        def note(message):
            if message.type == "error" and "Failed to load resource" not in message.text:
                faults.append(message.text)

        with chromium.new_context(
            **{"viewport": {"width": 1440, "height": 900}, **options}
        ) as tabs:
            tabs.route(lambda target: not target.startswith(own), refuse)
            tabs.on("console", note)
            tabs.on("weberror", lambda error: faults.append(str(error.error)))
            tabs.set_default_timeout(60_000)
            page = tabs.new_page()
            page.goto(url)
            yield page
        assert faults == []

    return opened
