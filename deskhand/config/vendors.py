"""How a connector or a document source registers, be it ours or a company's own.

Ours are listed beside their settings. A company's package names its own in the entry point groups
below. See docs/extending.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

from deskhand.config.base import Section
from deskhand.domain.errors import InputError

CONNECTOR_GROUP, SOURCE_GROUP = "deskhand.connectors", "deskhand.sources"


class Arn(NamedTuple):
    service: str
    resource: str
    region: str | None = None  # None: the stack's own
    account: str | None = None


@dataclass(frozen=True)
class IamGrant:
    """An IAM statement."""

    purpose: str  # also why any wildcard in it is needed
    actions: Sequence[str]
    resources: Sequence[Arn | str]
    conditions: dict[str, Any] = field(default_factory=dict)
    functions: Sequence[str] = ()  # by default, those that use the vendor


class EntryPoint(NamedTuple):
    """The entry point that a company's package registers a vendor with."""

    package: str
    version: str
    group: str
    target: str


@dataclass(frozen=True)
class Vendor:
    """Code is named as "module:attribute", so that it is imported only where it is used."""

    name: str  # as deskhand.toml chooses it
    port: str  # "sources" for a document source
    build: str  # is called with its settings, and must make no call itself
    # One for a source. For a connector, sections of [connectors] by name.
    settings: type[Section] | Mapping[str, type[Section]]
    grants: str = ""  # is called with the whole config and its settings, and yields `IamGrant`s
    origin: EntryPoint | None = None

    @property
    def sections(self) -> Mapping[str, type[Section]]:
        return self.settings if isinstance(self.settings, Mapping) else {self.name: self.settings}

    def load(self, code: str) -> Any:
        try:
            return resolve_name(code)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{self.name} needs {code}, which does not load: {error}") from error


class Chosen(NamedTuple):
    """A vendor that a config uses."""

    vendor: Vendor
    port: str
    settings: tuple[Section, ...]

    def build(self) -> Any:
        return self.vendor.load(self.vendor.build)(*self.settings)


def find(group: str, ours: Sequence[Vendor], port: str, name: str) -> Vendor | None:
    """Ours come first, so no package can take one's place, and no other package is imported."""
    fitting = [vendor for vendor in ours if (vendor.port, vendor.name) == (port, name)]
    fitting = fitting or [vendor for vendor in installed(group, name) if vendor.port == port]
    if len(fitting) > 1:
        packages = " and ".join(sorted(v.origin.package for v in fitting if v.origin))
        raise ValueError(f"both {packages} register {name}; uninstall one")
    return next(iter(fitting), None)


def names(group: str, ours: Sequence[Vendor], port: str) -> list[str]:
    return [vendor.name for vendor in (*ours, *installed(group)) if vendor.port == port]


def one_of(choices: Sequence[str]) -> str:
    return f"should be one of {', '.join(choices)}, or a name that an installed package registers"


def installed(group: str, name: str | None = None) -> list[Vendor]:
    from importlib.metadata import entry_points

    found = []
    for point in entry_points(group=group):
        if name not in (None, point.name) or not point.dist:
            continue
        where = f"the entry point {point.name} of {point.dist.name}"
        try:
            vendor = point.load()
        except Exception as error:  # somebody else's code can fail in any way
            raise ValueError(f"{where} does not load: {error!r}") from error
        if not isinstance(vendor, Vendor) or vendor.name != point.name:
            raise ValueError(f"{where} must be a Vendor named {point.name}")
        origin = EntryPoint(point.dist.name, point.dist.version, group, point.value)
        found.append(replace(vendor, origin=origin))
    return found
