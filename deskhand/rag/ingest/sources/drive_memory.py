"""What is remembered of a library, shared drive or folder from one sync to the next."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from deskhand.domain.knowledge import NOBODY, Audience
from deskhand.rag.index.bucket import s3
from deskhand.runtime.environment import on_aws
from deskhand.runtime.paths import cache_dir, writing

PREFIX = "sources/"


class FileVerdict(BaseModel):
    audience: Audience = NOBODY
    problem: str = ""  # why it is withheld
    at: float = 0  # when its permissions were read; 0 once they may have changed


class DriveItem(BaseModel):
    """A file or a folder."""

    id: str
    parent: str = ""
    name: str = ""
    folder: bool = False
    stamp: str = ""  # changes with its content
    url: str = ""
    size: int = 0
    handle: str = ""  # whatever else the vendor needs to fetch it
    draft: bool = False
    inherits: bool = False  # the vendor says that it has exactly its parent's readers
    verdict: FileVerdict | None = None


class DriveMemory(BaseModel):
    terms: str  # the settings that its verdicts were reached under
    root: str = ""
    cursor: str = ""  # in the change feed
    listed_at: float = 0  # in full
    reached_at: float = 0
    root_groups: dict[str, str] | None = None  # names by id, as at the first sync
    items: dict[str, DriveItem] = {}

    def below(self, top: str) -> Iterator[tuple[DriveItem, str]]:
        """Each with its path from there, and after its parent."""
        children = defaultdict(list)
        for item in self.items.values():
            children[item.parent].append(item)
        waiting = [(top, "")]
        while waiting:
            parent, start = waiting.pop()
            for item in children.pop(parent, ()):
                yield item, start + item.name
                waiting.append((item.id, f"{start}{item.name}/"))


def recall(key: str, terms: str) -> DriveMemory:
    """One that is missing, damaged or from other settings only costs a full listing."""
    try:
        memory = DriveMemory.model_validate_json(gzip.decompress(_stored(key)))
    except (OSError, EOFError, zlib.error, ValidationError):
        return DriveMemory(terms=terms)
    return memory if memory.terms == terms else DriveMemory(terms=terms)


def keep(key: str, memory: DriveMemory) -> None:
    content = gzip.compress(memory.model_dump_json(exclude_defaults=True).encode(), 3)
    if on_aws():
        with s3("keep a source's state") as (client, bucket):
            client.put_object(Bucket=bucket, Key=PREFIX + key, Body=content)
        return
    with writing(file := _file(key)):
        file.parent.mkdir(parents=True, exist_ok=True)
        (staging := file.with_suffix(".part")).write_bytes(content)
        staging.replace(file)


def _stored(key: str) -> bytes:
    if not on_aws():
        return _file(key).read_bytes()
    with s3("read a source's state") as (client, bucket):
        try:
            return bytes(client.get_object(Bucket=bucket, Key=PREFIX + key)["Body"].read())
        except client.exceptions.NoSuchKey:
            return b""


def _file(key: str) -> Path:
    return cache_dir() / PREFIX / key
