import gc
import os
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import botocore.session
import httpcore2
import jwt.algorithms
import pytest
from botocore.hooks import EventAliaser

os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    CDK_DISABLE_CLI_TELEMETRY="true",
    CDK_NOTICES="false",
    OPENBLAS_NUM_THREADS="1",  # its idle threads spin, on cores that the other workers need
)
for variable in ("ANTHROPIC_API_KEY", "AWS_PROFILE", "AWS_SESSION_TOKEN"):
    os.environ.pop(variable, None)
# Every desk has an AWS session of its own, which would read the services' models again.
botocore.session.create_loader = cache(botocore.session.create_loader)
# Likewise the names of the SDK's events, the trusted certificates, and the check of an RSA key.
EventAliaser._alias_event_name = staticmethod(cache(EventAliaser(None)._alias_event_name))
httpcore2.default_ssl_context = cache(httpcore2.default_ssl_context)
jwt.algorithms.load_pem_private_key = cache(jwt.algorithms.load_pem_private_key)


def pytest_collection_finish():
    """The collector need not walk through every imported module again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_environment():
    """Commands that connect to a stack set variables, which must not reach the next test."""
    with patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the outside specs and data in ../shared")
    return folder


@pytest.fixture(scope="session")
def opensearch_url():
    if not (url := os.environ.get("DESKHAND_TEST_OPENSEARCH")):
        pytest.skip("needs OpenSearch: start one with .ci/opensearch, set DESKHAND_TEST_OPENSEARCH")
    return url


@pytest.fixture(scope="module")
def chromium():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_desk():
    """Starts the whole product; see `running_desk` for the arguments."""
    from tests.support.desk import running_desk

    with ExitStack() as stack:
        yield lambda *channel, **options: stack.enter_context(running_desk(*channel, **options))


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def model():
    from deskhand.sandbox.drill.model import ScriptedModel

    return ScriptedModel()
