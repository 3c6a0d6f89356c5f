"""Reads a company's folder: deskhand.toml, its texts, workflows/ and services/."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from deskhand.config.mcp import PORTS, server_behind
from deskhand.config.queues import LEARNED_FILE, LearnedQueues
from deskhand.config.schema import Config
from deskhand.config.service_rules import list_mistakes, mistakes_in
from deskhand.config.services import Service
from deskhand.config.sources import FolderSettings
from deskhand.config.texts import TRANSLATION, flatten, has_format, placeholders
from deskhand.config.workflow_rules import faults_in
from deskhand.config.workflows import Workflow
from deskhand.domain.errors import InputError
from deskhand.runtime.paths import SAMPLE_KB, SHIPPED_SERVICES, SHIPPED_WORKFLOWS

CONFIG_FILE = "deskhand.toml"
SANDBOX_CONFIG = Path(__file__).parent / "sandbox.toml"
_CHOICES = ("kind", "flow", "architecture", "ports")
_MAX_FILE_BYTES = 1_000_000
# A company's texts.toml may still reword these, which an earlier release had.
_RETIRED_TEXTS = (
    *("hand_off.so_far", "hand_off.summary", "router.answer", "router.confirm", "router.relay"),
    *("tool.none_fits", "words.access_asking", "words.access_joins", "words.access_nouns"),
    *("words.access_verbs", "words.comment_leads"),
)
_OWN_MACHINES = ("service", "code_test")  # a company may replace any other shipped workflow


def load(folder: Path, kb: Path | None = None) -> Config:
    """The folder's set-up, or the sandbox company if it has none. `kb` replaces its sources."""
    file = folder / CONFIG_FILE
    settings = _in_lower_case(read_toml(file)) if file.exists() else sandbox_settings()
    if kb:
        if not kb.is_dir():
            raise InputError(f"{kb} is not a folder.")
        settings["sources"] = [{"kind": "folder", "path": str(kb.resolve())}]
    return assemble(settings, folder if file.exists() else None)


def sandbox_settings() -> dict[str, Any]:
    settings = read_toml(SANDBOX_CONFIG)
    settings["sources"] = [{"kind": "folder", "path": str(SAMPLE_KB)}]
    if os.environ.get("ANTHROPIC_API_KEY"):
        settings["model"] = {"providers": [{"kind": "anthropic"}]}
    return settings


def assemble(settings: Mapping[str, Any], folder: Path | None = None) -> Config:
    workflows, rewordings = _workflows_in(SHIPPED_WORKFLOWS), {}
    services = _services_in(SHIPPED_SERVICES)
    if folder:
        workflows |= (own := _workflows_in(folder / "workflows"))
        if taken := sorted(own.keys() & _OWN_MACHINES):
            raise InputError(f"workflows/{taken[0]}.asl.json: the desk uses that name. Rename it.")
        services = {name: each for name, each in services.items() if name not in own}
        services |= _services_in(folder / "services")
        if (texts := folder / "texts.toml").exists():
            rewordings = {k: v for k, v in flatten(read_toml(texts)) if k not in _RETIRED_TEXTS}
    beside = {"workflows": workflows, "services": services}
    config = _validate(Config, {**settings, **beside}, CONFIG_FILE)
    faults = [
        f"{name}.asl.json: {fault}"
        for name, workflow in workflows.items()
        for fault in faults_in(workflow, config.texts)
    ]
    faults += [
        f"services/{name}.toml: {key}: {mistake}"
        for name, service in services.items()
        for key, mistake in mistakes_in(service, config)
    ]
    faults += [
        f"workflows/{name}.toml: {key}: {mistake}"
        for name, workflow in workflows.items()
        for key, mistake in mistakes_in(workflow.form, config)
    ]
    if faults := faults or [f"{CONFIG_FILE}: {key}: {why}" for key, why in list_mistakes(config)]:
        raise InputError("\n".join(faults))
    for port in PORTS:
        if getattr(config.connectors, port) == "mcp":
            server_behind(port, config.mcp)
    for key, text in rewordings.items():
        _check_rewording(key, text, config, "texts.toml")
    translations = _translations_in(folder, config) if folder else {}
    sources = [
        source.model_copy(update={"path": (folder / source.path.expanduser()).resolve()})
        if folder and isinstance(source, FolderSettings)
        else source
        for source in config.sources
    ]
    fields = {name: getattr(config, name) for name in Config.model_fields}
    fields["learned_queues"] = _learned_in(folder) if folder else None
    return Config(
        **{**fields, "sources": sources, "rewordings": rewordings, "translations": translations}
    )


def _translations_in(folder: Path, config: Config) -> dict[str, dict[str, str]]:
    translations: dict[str, dict[str, str]] = {}
    for file in sorted(folder.glob("texts.*.toml")):
        named = TRANSLATION.fullmatch(file.name)
        if not named or not re.fullmatch(r"[a-z]{2}", language := named[1].lower()):
            raise InputError(f"{file.name}: name the language in two letters, as in texts.de.toml.")
        translations[language] = dict(flatten(read_toml(file)))
        for key, text in translations[language].items():
            _check_rewording(key, text, config, file.name)
    return translations


def _learned_in(folder: Path) -> LearnedQueues | None:
    if not (file := folder / LEARNED_FILE).is_file():
        return None
    try:
        digest = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    return LearnedQueues(digest=digest, file=file.resolve())


def _in_lower_case(value: Any, key: str = "", table: str = "") -> Any:
    """A choice such as "Okta" means the same however it is capitalised."""
    if isinstance(value, dict):
        return {name: _in_lower_case(inner, name, key) for name, inner in value.items()}
    if isinstance(value, list):
        return [_in_lower_case(inner, key, table) for inner in value]
    chosen = table == "connectors" or key in _CHOICES
    return value.strip().lower() if chosen and isinstance(value, str) else value


def read_toml(file: Path) -> dict[str, Any]:
    return _read(file, tomllib.loads)


def _read[T](file: Path, parse: Callable[[str], T]) -> T:
    try:
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{file} is over the limit of {_MAX_FILE_BYTES:,} bytes.")
        return parse(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8. Save it again as UTF-8.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{file} cannot be read: {error}") from error


def _workflows_in(folder: Path) -> dict[str, Workflow]:
    workflows = {}
    for file in sorted(folder.glob("*.asl.json")):
        name = file.name.removesuffix(".asl.json")
        manifest = read_toml(folder / f"{name}.toml")
        if isinstance(texts := manifest.get("texts"), dict):
            manifest["texts"] = dict(flatten(texts))
        fields = {"name": name, **manifest, "asl": _read(file, json.loads)}
        workflows[name] = _validate(Workflow, fields, f"{name}.toml")
    return workflows


def _services_in(folder: Path) -> dict[str, Service]:
    """Every file is read, so that one run names the mistakes of all."""
    services, problems = {}, []
    for file in sorted(folder.glob("[!.]*.toml", case_sensitive=False)):
        try:
            services[file.stem] = _service(file, shipped=folder == SHIPPED_SERVICES)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return services


def _service(file: Path, *, shipped: bool) -> Service:
    given, place = read_toml(file), f"services/{file.name}"
    if single := "action" in given and "actions" not in given:
        given["actions"] = given.pop("action")
    try:
        return _validate(Service, given | {"name": file.stem, "shipped": shipped}, place, first=1)
    except InputError as error:
        message = str(error).replace(": name: ", ": the file's name: ")
        raise InputError(
            message.replace(": actions.1", ": action") if single else message
        ) from None


def _validate[M: BaseModel](
    kind: type[M], fields: Mapping[str, Any], file: str, first: int = 0
) -> M:
    """`first` is the number of a list's first item."""

    def place(part: str | int) -> str:
        return part if isinstance(part, str) else str(part + first)

    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problems = [
            f"{file}: {'.'.join(map(place, problem['loc']))}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
            # A list whose items are all wrong is not also too short.
            if problem["type"] != "too_short" or not problem["input"]
        ]
        raise InputError("\n".join(problems)) from None


def _check_rewording(key: str, text: object, config: Config, file: str) -> None:
    original = config.texts.template(key)
    if original is None:
        raise InputError(f"{file}: {key}: no such text. `deskhand texts` lists them.")
    if not isinstance(text, str):
        raise InputError(f"{file}: {key}: should be a string.")
    try:
        unknown = placeholders(text) - placeholders(original) - set(config.texts.values)
    except ValueError as error:
        raise InputError(f"{file}: {key}: {error}. Write a brace as {{{{ or }}}}.") from error
    if has_format(text):
        raise InputError(f"{file}: {key}: write only a name between braces.")
    if unknown:
        raise InputError(f"{file}: {key}: this text has no {{{min(unknown)}}} to fill in.")
