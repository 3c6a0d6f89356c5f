"""The manual's examples load, its links lead somewhere, and its names and defaults are real."""

import re
import shlex
import subprocess
import sys
import tomllib
from argparse import _SubParsersAction
from collections import defaultdict
from functools import reduce
from pathlib import Path
from textwrap import dedent

import pytest
from pydantic_core import to_jsonable_python

from deskhand.cli.main import _parser
from deskhand.config.base import Section
from deskhand.config.load import assemble, sandbox_settings
from deskhand.config.schema import Config
from deskhand.tools.registry import BUILT_IN

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = sorted((ROOT / "docs/guide").glob("*.md"))
REFERENCE = sorted([*(ROOT / "docs").glob("*.md"), *(ROOT / "docs/connectors").glob("*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)
# What a synopsis writes where the parser wants a value of some type.
STAND_INS = {"N": "1", "DATE": "2027-01-04"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text("utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each(PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_the_pages_that_the_source_names_exist():
    folders = ("deskhand", "infra", "functions", "benchmarks")
    files = [
        f for name in folders for f in (ROOT / name).rglob("*") if f.suffix in (".py", ".toml")
    ]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.md", read(file))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def commands(page):
    """Each command's arguments, and whether it is a whole line or only a mention in a sentence."""
    blocks = [text for kind, text in FENCE.findall(read(page)) if kind in ("", "sh")]
    for block in blocks:
        lines = re.findall(r"(?:^ *|&& |\./dev )deskhand (.*)", block.replace("\\\n", ""), re.M)
        yield from ((line, True) for line in lines)
    mentions = re.findall(r"`(?:\./dev )?deskhand\s([^`]+)`", prose(page))
    yield from ((mention, False) for mention in mentions)


def arguments(command):
    """A synopsis gives all its options, each with the first of its choices."""
    words = shlex.split(re.sub(r"[\[\]]|\.\.\.| (>|&&) .*", "", command), comments=True)
    return [STAND_INS.get(word, word.partition("|")[0]) for word in words]


@each([page for page in PAGES if any(commands(page))])
def test_commands_parse(page, capsys):
    parser, mistakes = _parser(), {}
    for command, whole in commands(page):
        try:
            parser.parse_args(arguments(command))
        except SystemExit:
            error = capsys.readouterr().err.splitlines()[-1]
            if whole or not re.search("are required|is required|expected one argument", error):
                mistakes[command] = error
    assert mistakes == {}


def options_of(parser, words=()):
    """Each command's words, with each of its options and once with none."""
    subcommands = [action for action in parser._actions if isinstance(action, _SubParsersAction)]
    for name, inner in subcommands[0].choices.items() if subcommands else ():
        yield from options_of(inner, (*words, name))
    if not subcommands:
        flags = {flag for action in parser._actions for flag in action.option_strings}
        yield from ((*words, flag) for flag in flags - {"-h", "--help"})
        yield words


def test_every_command_and_option_is_listed():
    listed = [set(arguments(command)) for command, _ in commands(ROOT / "docs/commands.md")]
    missing = [
        words for words in options_of(_parser()) if not any(map(set(words).issubset, listed))
    ]
    assert missing == []


def quoted_names(pages):
    """The words of everything that is set as code."""
    code = [text for page in pages for _, text in FENCE.findall(read(page))]
    code += [text for page in pages for text in re.findall(r"`([^`]+)`", prose(page))]
    return set(re.findall(r"\w+", " ".join(code)))


def setting_fields(section=Section):
    """Each key that a company can write, with its field."""
    for kind in section.__subclasses__():
        if kind.__module__.startswith("deskhand.config."):
            yield from ((field.alias or name, field) for name, field in kind.model_fields.items())
            yield from setting_fields(kind)


def test_every_setting_is_in_the_reference():
    set_by_the_loader = {"asl", "digest", "learned_queues", "rewordings", "shipped", "translations"}
    assert {key for key, _ in setting_fields()} - quoted_names(
        REFERENCE
    ) - set_by_the_loader == set()


def default_rows(page):
    """The keys and the default in each row of a table whose second column is "Default"."""
    for table in re.findall(r"^\|[^|\n]*\| Default \|.*\n.*\n((?:\|.*\n)+)", prose(page), re.M):
        for row in table.splitlines():
            keys, default = row.split("|")[1:3]
            for key in re.findall(r"`([^`]+)`", keys):
                yield key.rpartition(".")[2], default.strip()


@each([page for page in REFERENCE if any(default_rows(page))])
def test_a_tables_keys_and_defaults_are_real(page):
    """A key that stands in several sections passes with the default of any of them."""
    defaults = defaultdict(list)
    for key, field in setting_fields():
        default = field.get_default(call_default_factory=True)
        defaults[key].append("required" if field.is_required() else to_jsonable_python(default))
    for key, stated in default_rows(page):
        assert key in defaults
        if literal := re.fullmatch(r"`([^`]+)`|([\d.]+)", stated):
            assert tomllib.loads(f"it = {literal[1] or literal[2]}")["it"] in defaults[key], key
        elif stated == "required":
            assert "required" in defaults[key], key


def test_every_tool_that_has_a_switch_is_in_the_reference():
    internal = {"play_help_desk", "call_service_api", "file_service_ticket"}
    switched = {name for name, tool in BUILT_IN.items() if not tool.unstoppable} - internal
    assert switched - quoted_names([ROOT / "docs/operating.md", ROOT / "docs/services.md"]) == set()


def test_the_log_events_that_it_names_are_in_the_source():
    source = "".join(
        read(file) for name in ("deskhand", "functions") for file in (ROOT / name).rglob("*.py")
    )
    pages = [ROOT / "docs/operating.md", ROOT / "docs/runbook.md"]
    named = {name for page in pages for name in re.findall(r"`([A-Z]+(?:_[A-Z]+)+)`", read(page))}
    assert named
    assert [name for name in named if f'"{name}"' not in source] == []


def merged(settings, example):
    both = {
        key: merged(settings[key], value)
        for key, value in example.items()
        if isinstance(value, dict) and key in settings
    }
    return settings | example | both


@each([page for page in GUIDES if "```toml" in read(page)])
def test_a_guides_examples_load(page, tmp_path):
    """An example is part of deskhand.toml, unless the words just before it name another file."""
    settings, text = sandbox_settings(), read(page)
    for block in FENCE.finditer(text):
        if block[1] != "toml":
            continue
        named = re.search(r"`((?!deskhand\.)[\w/]+\.toml)`:\s*$", text[: block.start()])
        if named:
            (tmp_path / named[1]).parent.mkdir(exist_ok=True)
            (tmp_path / named[1]).write_text(block[2], "utf-8")
        else:
            example = tomllib.loads(dedent(block[2]))
            whole_file = {"company", "connectors"} <= example.keys()
            settings = example if whole_file else merged(settings, example)
    assemble(settings, tmp_path)


def settings_examples(page):
    blocks = [dedent(text) for kind, text in FENCE.findall(read(page)) if kind == "toml"]
    tables = map(tomllib.loads, blocks)
    return [table for table in tables if table.keys() <= Config.model_fields.keys()]


@each([page for page in REFERENCE if settings_examples(page)])
def test_a_reference_pages_settings_load(page):
    """An example may be only a part of a vendor's section, which the vendor's page has whole."""
    vendors = sorted((ROOT / "docs/connectors").glob("*.md"))
    whole = [example for vendor in vendors for example in settings_examples(vendor)]
    connected = {"connectors": reduce(merged, whole)["connectors"]}
    for example in settings_examples(page):
        assemble(sandbox_settings() | merged(connected, example))


def test_the_readmes_conversation_is_what_chat_prints(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    [shown] = [text for kind, text in FENCE.findall(read(ROOT / "README.md")) if kind == "text"]
    said = re.findall(r"^ +you  (.*)", shown, re.M)
    command = [sys.executable, "-m", "deskhand", "-C", tmp_path, "chat", *said]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    lines = [line for line in printed.splitlines() if line and not line.lstrip().startswith("·")]
    assert lines[lines.index(shown.splitlines()[0]) :] == shown.splitlines()
