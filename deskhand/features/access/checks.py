"""What `deskhand doctor` says about the app catalog. It reads the config and calls nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from deskhand.config.access import App
from deskhand.config.schema import Config
from deskhand.config.sources import FolderSettings
from deskhand.config.texts import placeholders
from deskhand.domain.base import Check
from deskhand.domain.tickets import SUMMARY_CHARACTERS
from deskhand.tools.registry import Registry


def checks(config: Config) -> list[Check]:
    if not (apps := config.access.apps):
        return []
    finders = (_labels, _summaries, _queues, _groups, _entities, _training, _guides, _switches)
    found = [check for finder in finders for check in finder(config)]
    return found or [Check(name="App catalog", result="ok", detail=f"{len(apps)} apps")]


def _labels(config: Config) -> Iterator[Check]:
    """A rule that looks for a label in the summary may ignore case and punctuation."""
    access, filed = config.access, _filed_apps(config)
    entities = list(dict.fromkeys(access.entities.values())) or [""]
    summaries = {
        app.name: {_folded(text := access.summary_for(app, entity)): text for entity in entities}
        for app in filed
    }
    for app in filed:
        label = app.label or app.name
        others = (summaries[other.name] for other in filed if other is not app)
        caught = (text for texts in others for key, text in texts.items() if _folded(label) in key)
        if summary := next(caught, None):
            yield _failed(
                f"A rule that matches “{label}” would also match “{summary}”.",
                f"Give {app.name} a label that stands in no other app's summary.",
            )


def _summaries(config: Config) -> Iterator[Check]:
    access, filed = config.access, _filed_apps(config)
    if filed and placeholders(access.template) & {"name", "email"}:
        yield _warning(
            "The summary holds the requester's name or address, which can contain a label.",
            "Take {name} and {email} out of access.summary, or match on the whole summary.",
        )
    entity = max(access.entities.values(), key=len, default="")
    for app in filed:
        if len(access.summary_for(app, entity)) > SUMMARY_CHARACTERS:
            yield _failed(
                f"The summary for {app.name} would be cut at {SUMMARY_CHARACTERS} characters.",
                "Shorten access.summary, the label or the entity's name.",
            )


def _queues(config: Config) -> Iterator[Check]:
    system = config.connectors.tickets
    mapped = config.connectors.mapped_queues
    for flow in sorted({app.flow for app in _filed_apps(config)}):
        names = ", ".join(app.name for app in _filed_apps(config) if app.flow == flow)
        if not system:
            yield _failed(
                f"Nothing can fulfil {names}: there is no group and no ticket system.",
                "Give each a group, or set connectors.tickets.",
            )
        elif mapped and f"access_{flow}" not in mapped:
            yield _failed(
                f"Requests for {names} would be filed in the general queue.",
                f"Add connectors.{system}.queues.access_{flow}.",
            )


def _groups(config: Config) -> Iterator[Check]:
    sharing = defaultdict(list)
    for app in config.access.apps:
        if app.group:
            sharing[app.group.casefold()].append(app.name)
    for group, names in sharing.items():
        if len(names) > 1:
            yield _failed(
                f"{' and '.join(names)} share the group {group}, so getting one gives the other.",
                "Give each app a group of its own, or make one an alias of the other.",
            )


def _entities(config: Config) -> Iterator[Check]:
    company, entities = config.company, config.access.entities
    allowed = (*company.allowed_domains, *company.allowed_people)
    domains = {name.rpartition("@")[2] for name in allowed}
    if entities and (unmapped := sorted(domains - set(entities))):
        yield _warning(
            f"People at {', '.join(unmapped)} have no legal entity, so they cannot request apps.",
            "Add the domain to access.entities.",
        )


def _training(config: Config) -> Iterator[Check]:
    names = ", ".join(app.name for app in config.access.apps if app.training)
    if names and not config.connectors.training:
        yield _warning(
            f"Training for {names} cannot be checked, so it is always self-attested.",
            "Set connectors.training.",
        )


def _guides(config: Config) -> Iterator[Check]:
    folders = [source.path for source in config.sources if isinstance(source, FolderSettings)]
    if len(folders) != 1 or len(config.sources) != 1:
        return  # the pages of other sources are known only to the index
    for app in config.access.apps:
        if app.guide and not (folders[0] / app.guide).is_file():
            yield _warning(
                f"The guide of {app.name}, {app.guide}, is not among the documents.",
                "Give the page's path as `deskhand kb search` prints it.",
            )


def _switches(config: Config) -> Iterator[Check]:
    registry = Registry(config)
    live = {name for name, tool in registry.tools.items() if registry.live(tool)}
    approved = any(app.group and app.flow == "manager" for app in config.access.apps)
    if approved and "request_access" in live and "grant_access" not in live:
        yield _warning(
            "Requests that need a manager's approval end in a dry run.",
            "Add grant_access to switches.live.",
        )


def _filed_apps(config: Config) -> list[App]:
    """Those that the help desk grants, from a ticket."""
    return [app for app in config.access.apps if not app.group]


def _folded(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()


def _failed(detail: str, fix: str) -> Check:
    return Check(name="App catalog", result="failed", detail=detail, fix=fix)


def _warning(detail: str, fix: str) -> Check:
    return Check(name="App catalog", result="warning", detail=detail, fix=fix)
