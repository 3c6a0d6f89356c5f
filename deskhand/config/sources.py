from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, StringConstraints, model_validator

from deskhand.config import vendors
from deskhand.config.base import Email, SecretRef, Section, Url
from deskhand.config.connectors import GoogleAccount, MicrosoftApp
from deskhand.config.vendors import SOURCE_GROUP, Chosen, Vendor

WebAddress = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/]\S*$")]
SourceName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*$")]
PageId = Annotated[str, Field(pattern=r"^[0-9]+$", coerce_numbers_to_str=True)]
DriveId = Annotated[
    str,
    StringConstraints(pattern=r"^[\w-]+$"),
    # The address from the browser will do.
    BeforeValidator(lambda given: str(given).strip().split("?")[0].rstrip("/").rpartition("/")[2]),
]
Readers = tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...]


class SourceSettings(Section):
    """The base of every [[sources]] table."""

    kind: str
    name: SourceName | None = None  # starts each path, to keep several sources apart

    @property
    def chosen(self) -> Chosen:
        return Chosen(_vendor(self.kind), "sources", (self,))


def source_name_in(path: str, names: Collection[str]) -> str | None:
    """None for a page of a source that has no name."""
    first = path.partition("/")[0]
    return first if first in names else None


class FileRules(SourceSettings):
    """Which files are read, by whom, and where people find them."""

    base_url: WebAddress | None = None
    links: Literal["file", "page"] = "file"  # a site's page is a/b/ where the file is a/b.md
    include: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
    audiences: dict[str, Readers] = Field(default={})  # by folder or pattern


class S3Settings(FileRules):
    kind: Literal["s3"] = "s3"
    bucket: Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.-]+[a-z0-9]$")]
    prefix: str = ""


class FolderSettings(FileRules):
    kind: Literal["folder"] = "folder"
    path: Path

    def published_as(self, bucket: str, prefix: str) -> S3Settings:
        """The same source, once its files are in a bucket."""
        rules = self.model_dump(include=set(FileRules.model_fields) - {"kind"})
        return S3Settings(bucket=bucket, prefix=prefix, **rules)


class ConfluenceSettings(SourceSettings):
    kind: Literal["confluence"] = "confluence"
    name: SourceName = "confluence"
    url: Url  # https://example.atlassian.net
    email: Email
    token: SecretRef = "secret:confluence-token"
    spaces: tuple[str, ...] = ()  # keys
    pages: tuple[PageId, ...] = ()
    exclude: tuple[PageId, ...] = ()  # each with the pages below it
    everyone: Readers = ()  # the Confluence groups that stand for all employees
    groups: dict[str, str] = Field(default={})  # Confluence's name to the directory's

    @model_validator(mode="after")
    def _has_allow_list(self) -> Self:
        if not self.spaces and not self.pages:
            raise ValueError("name the spaces or pages to read; Confluence is never crawled")
        return self


class DriveRules(SourceSettings):
    name: SourceName
    include: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()


class SharePointSettings(DriveRules, MicrosoftApp):
    kind: Literal["sharepoint"] = "sharepoint"
    name: SourceName = "sharepoint"
    site: Url  # https://example.sharepoint.com/sites/HR
    client_secret: SecretRef = "secret:sharepoint-client-secret"
    libraries: dict[str, Annotated[Readers, Field(min_length=1)]] = Field(default={})  # audiences
    pages: Readers = ()  # the audience of the site's pages, which are otherwise not read
    reviewed: date | None = None  # a new one reopens a library that a group has lost

    @model_validator(mode="after")
    def _has_allow_list(self) -> Self:
        if not self.libraries and not self.pages:
            raise ValueError("give an audience to each of the `libraries` to read, or to `pages`")
        return self


class GoogleDriveSettings(DriveRules, GoogleAccount):
    kind: Literal["google_drive"] = "google_drive"
    name: SourceName = "drive"
    key: SecretRef = "secret:google-drive-key"
    drive_url: Url = "https://www.googleapis.com"
    drives: tuple[DriveId, ...] = ()
    folders: tuple[DriveId, ...] = ()
    everyone: Readers = ()  # the domains and groups' addresses that stand for all employees
    groups: dict[str, str] = Field(default={})  # a group's address to the directory's name

    @model_validator(mode="after")
    def _has_allow_list(self) -> Self:
        if not self.drives and not self.folders:
            raise ValueError("name the `drives` or `folders` to read; Drive is never crawled")
        return self


def _ours(kind: str, build: str, settings: type[SourceSettings], grants: str = "") -> Vendor:
    return Vendor(kind, "sources", f"deskhand.rag.ingest.sources.{build}", settings, grants)


SOURCES = (
    _ours("folder", "folder:FolderSource", FolderSettings),
    _ours("s3", "s3:S3Source", S3Settings, "deskhand.connectors.amazon.grants:for_bucket"),
    _ours("confluence", "confluence:ConfluenceSource", ConfluenceSettings),
    _ours("sharepoint", "sharepoint:SharePointSource", SharePointSettings),
    _ours("google_drive", "google_drive:GoogleDriveSource", GoogleDriveSettings),
)


def _vendor(kind: object) -> Vendor:
    if isinstance(kind, str) and (vendor := vendors.find(SOURCE_GROUP, SOURCES, "sources", kind)):
        return vendor
    raise ValueError(f"kind {vendors.one_of(vendors.names(SOURCE_GROUP, SOURCES, 'sources'))}")


def _by_kind(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    [settings] = _vendor(given.get("kind")).sections.values()
    return settings.model_validate(given)


type AnySource = Annotated[SerializeAsAny[SourceSettings], BeforeValidator(_by_kind)]
