"""Spares moto and botocore work that changes no reply. Local mode's time is mostly theirs."""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from botocore.loaders import JSONFileLoader, Loader
from moto.core import loaders, responses
from moto.core.base_backend import AccountSpecificBackend
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.core.serialize import BaseJSONSerializer
from moto.dynamodb.responses import DynamoHandler
from moto.sqs.models import sqs_backends
from moto.sqs.responses import SQSResponse

from deskhand.sandbox.moto_patches import replace
from deskhand.sandbox.resources import REGION

_DOCUMENTATION = re.compile(rb'"documentation":"[^"\\]*(?:\\.[^"\\]*)*"')


@cache
def apply() -> None:
    # For every request, moto lists its handler's methods, and finds the operation three times.
    for name in ("method_names_from_class", "camelcase_to_underscores"):
        setattr(responses, name, cache(getattr(responses, name)))
    for handler in (DynamoHandler, SQSResponse):
        replace(handler, "_get_action", _named_in_header)
    replace(BaseJSONSerializer, "_serialize_type_structure", _plain_attribute)
    replace(loaders.Loader, "list_available_services", lambda *_: _services())
    loaders.Loader.FILE_LOADER_CLASS = _Undocumented
    # To list the regions, moto would read the SDK's table of endpoints a second time.
    regions_from: Any = AccountSpecificBackend.get_session()
    regions_from._session.register_component("data_loader", service_models())


class _Undocumented(JSONFileLoader):
    """Most of a service's model is its manual, which moto and the SDK would each keep in memory."""

    def _load_file(self, full_path: str, open_method: Callable[..., Any]) -> Any:
        if not Path(full_path).is_file():
            return None
        with open_method(full_path, "rb") as file:
            return json.loads(_DOCUMENTATION.sub(b'"documentation":""', file.read()))


class _Models(Loader):
    FILE_LOADER_CLASS = _Undocumented

    def list_available_services(self, type_name: str) -> list[str]:
        return _services()


@cache
def service_models() -> Loader:
    """Shared by every stack of this process, since reading them is slow."""
    return _Models()


def is_empty(queue_url: str) -> bool:
    """No message is waiting, delayed or being handled. Through the SDK, that is a whole request."""
    queue = sqs_backends[DEFAULT_ACCOUNT_ID][REGION].get_queue(queue_url.rpartition("/")[2])
    return not queue._messages


@cache
def _services() -> list[str]:
    """Before it loads one service's file, a loader looks for that file in all 400 services."""
    return sorted(each.name for each in Path(Loader.BUILTIN_DATA_PATH).iterdir() if each.is_dir())


def _named_in_header(original: Callable[[Any], str], response: Any) -> str:
    target: str = response.normalized_request.headers.get("X-Amz-Target", "")
    return target.partition(".")[2] or original(response)


def _plain_attribute(
    original: Callable[..., None], serializer: Any, into: Any, value: Any, shape: Any, key: str
) -> None:
    """moto searches each attribute of an item for all ten types, under six names for each."""
    match shape.name, value:
        case "AttributeValue", {"S": str()} | {"N": str()}:
            serializer._default_serialize(into, value, shape, key)
        case _:
            original(serializer, into, value, shape, key)
