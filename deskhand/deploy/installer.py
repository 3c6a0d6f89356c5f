"""The function through which CloudFormation fills the bucket, and asks before it removes a desk."""

import json
import shutil
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deskhand.deploy import bucket, syncing
from deskhand.domain.errors import RefusedError
from deskhand.runtime import aws
from deskhand.runtime.environment import CONFIG_KEY, variable
from deskhand.store.table import Table
from deskhand.store.timers import Timers

type ResourceRequest = dict[str, Any]

# Stands for the bucket in a config that was written before the account was known.
THIS_BUCKET = "the-bucket-of-this-deskhand-stack"
INDEX_FORMAT = "the index format"  # in the blueprint
_LAST_REINDEX_STARTS_AFTER = 40 * 60  # CloudFormation waits for an hour


def handler(event: ResourceRequest, context: object) -> None:
    step = event["ResourceProperties"]["Step"]
    event.setdefault("FirstSeen", time.time())
    due = (event["RequestType"] == "Delete") == (step == "guard")
    try:
        if not due or _STEPS[step](event):
            return _respond(event, "SUCCESS")
        # This invocation is running out of time, so another takes over the request.
        aws.start("installer", event)
    except Exception as error:  # with no answer, CloudFormation would wait for an hour
        _respond(event, "FAILED", f"{type(error).__name__}: {error}")


def _install_models(event: ResourceRequest) -> bool:
    """Earlier models stay, for the functions that still use them and for a rollback."""
    with _unpacked(event) as files:
        _, changed = bucket.differences(variable("DESKHAND_BUCKET"), files, bucket.MODELS)
        bucket.upload(variable("DESKHAND_BUCKET"), {key: files[key] for key in changed})
    return True


def _reindex(event: ResourceRequest) -> bool:
    """Runs once the sync function has the new code, and before the rag function gets it."""
    deployed = bucket.read_json(variable("DESKHAND_BUCKET"), bucket.BLUEPRINT_KEY)
    wanted = event["ResourceProperties"]["Format"]
    if event["RequestType"] == "Create" or deployed.get(INDEX_FORMAT) == wanted:
        return True  # nothing is being served yet, or this is a rollback
    if time.time() - event["FirstSeen"] > _LAST_REINDEX_STARTS_AFTER:
        raise TimeoutError("The documents were not indexed again in time. Deploy again to go on.")
    report = syncing.run_once(patience=45)
    return bool(report and report.complete)


def _install_content(event: ResourceRequest) -> bool:
    name = variable("DESKHAND_BUCKET")
    with _unpacked(event) as files:
        config, blueprint = files.pop(CONFIG_KEY), files.pop(bucket.BLUEPRINT_KEY)
        bucket.replace_content(name, config.read_text("utf-8").replace(THIS_BUCKET, name), files)
        bucket.upload(name, {bucket.BLUEPRINT_KEY: blueprint})
    aws.start("sync", {})
    return True


def _guard_removal(event: ResourceRequest) -> bool:
    """With the stack gone, nothing would take timed access away."""
    try:
        pending = Timers(Table(variable("DESKHAND_TABLE")), "tools").pending()
    except aws.client("dynamodb").exceptions.ResourceNotFoundException:
        return True
    if pending:
        raise RefusedError(
            f"{len(pending)} timers are still set, such as access to take away. "
            "`deskhand destroy` says whose. Remove the stack once they have run."
        )
    return True


_STEPS: dict[str, Callable[[ResourceRequest], bool]] = {
    "models": _install_models,
    "reindex": _reindex,
    "content": _install_content,
    "guard": _guard_removal,
}


@contextmanager
def _unpacked(event: ResourceRequest) -> Iterator[dict[str, Path]]:
    asset = event["ResourceProperties"]
    with tempfile.TemporaryDirectory() as scratch:
        archive, folder = Path(scratch, "asset.zip"), Path(scratch, "files")
        stored = aws.client("s3").get_object(Bucket=asset["Bucket"], Key=asset["Key"])
        with archive.open("wb") as file:
            shutil.copyfileobj(stored["Body"], file)
        shutil.unpack_archive(archive, folder)
        yield {
            file.relative_to(folder).as_posix(): file
            for file in folder.rglob("*")
            if file.is_file()
        }


def _respond(event: ResourceRequest, status: str, reason: str = "") -> None:
    answer = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")} | {
        "PhysicalResourceId": event["ResourceProperties"]["Step"],
        "Status": status,
        "Reason": reason[:250],  # the whole answer may have 4,096 bytes
    }
    # The address is signed for an empty content type.
    request = urllib.request.Request(
        event["ResponseURL"], json.dumps(answer).encode(), {"Content-Type": ""}, method="PUT"
    )
    urllib.request.urlopen(request, timeout=10).close()
