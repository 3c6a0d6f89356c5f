"""Reads the tickets in a Jira, ServiceNow or Zendesk export, as CSV or xlsx."""

import csv
import io
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

from deskhand.domain.errors import InputError
from deskhand.rag.ingest.documents.converted import MEGABYTE, decode, refuse_over
from deskhand.rag.ingest.documents.office import open_archive

type ExportRow = tuple[str, Sequence[object]]  # where it is, and its cells
type Columns = dict[str, list[int]]  # each field's columns, the likeliest first

MAX_BYTES = 200 * MEGABYTE
MAX_TICKETS = 100_000
_MAX_ROWS = 1_100_000  # a sheet's own limit, since empty rows count
_HEADER_WITHIN = 30  # rows
_KEPT = 2000  # characters of a cell
_DAMAGED = (BadZipFile, EOFError, LookupError, OSError, SyntaxError, ValueError, zlib.error)
_NO_WORKBOOK = "it is damaged, or is not an xlsx workbook. Unpack a zip file first"
_SEPARATORS = ",;\t|"
# Column names in lower case and without punctuation, the likeliest first.
_NAMES = {
    "summary": "summary, short description, subject, ticket subject, title",
    "description": "description, ticket description, details, body",
    "key": "issue key, key, number, ticket id, ticket number, ticket, id, issue id",
    "created": "opened, opened at, created, created at, created date, created on, "
    "sys created on, date created, requested, ticket created date, ticket created timestamp, date",
    "requester": "reporter, caller, caller id, requester email, requester, requester name, "
    "requester id, requested for, opened for, reporter id, opened by",
    "queue": "assignment group, assigned group, support group, resolver group, assigned team, "
    "team, custom field team, group, ticket group, queue, project name, project key, project, "
    "component s, components, category, request type, custom field request type",
    "security": "security level",
}
_HR_NAMES = "hr|human resources|employee relations|people (?:ops|operations|team)"
_HR_QUEUE = re.compile(rf"(?i)(?<![a-z])(?:{_HR_NAMES})(?![a-z])")
_HR_KEY = re.compile(r"(?i)HR[A-Z]?-?\d+")  # ServiceNow's HR cases, or a Jira project


@dataclass(frozen=True, slots=True)
class Exported:
    where: str
    key: str
    summary: str
    description: str
    created: str
    requester: str
    for_hr: bool
    queues: dict[str, str]  # by column, the likeliest to name its team first
    hidden: bool  # it has a security level

    @property
    def text(self) -> str:
        return whole_text(self.summary, self.description)


@dataclass
class Export:
    team_column: str = ""  # one more column that may name the team
    tickets: list[Exported] = field(default_factory=list)
    repeated: int = 0  # rows that gave a ticket again
    textless: int = 0  # rows with something in them, but no ticket
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def take(self, rows: Iterator[ExportRow], *, is_csv: bool) -> bool:
        """False if the table has no header."""
        opening = list(islice(rows, _HEADER_WITHIN))
        # The row that names most columns, since a title may be called "Summary" too.
        named = [_columns(cells) for _, cells in opening]
        if not (columns := max(named, key=len, default=None)):
            return False
        below = named.index(columns) + 1
        header = [_text(cell) for cell in opening[below - 1][1]]
        chosen = [at for at, name in enumerate(header) if name and _same(name, self.team_column)]
        columns["queue"] = chosen + columns.get("queue", [])
        for where, cells in chain(opening[below:], rows):
            values = [_text(cell) for cell in cells]
            if is_csv and any(values[len(header) :]):
                raise InputError(
                    f"{where} has more cells than the header. Export it again, or put quotes "
                    "around text that holds the separator"
                )
            if any(values) and values != header:
                self._add(where, values, columns, header)
        return True

    def _add(self, where: str, values: list[str], columns: Columns, header: list[str]) -> None:
        def given(name: str) -> list[str]:
            return [values[at] for at in columns.get(name, ()) if at < len(values) and values[at]]

        key, summary, description, created, requester = (
            (given(name) or [""])[0]
            for name in ("key", "summary", "description", "created", "requester")
        )
        # A footer or a total has text where a ticket does, but neither a key nor a date.
        anchors = {"key", "created"} & set(columns)
        if not (summary or description) or (anchors and not (key or created)):
            self.textless += 1
        elif key and (key, summary) in self._seen:
            self.repeated += 1
        elif len(self.tickets) == MAX_TICKETS:
            raise InputError(f"it has over {MAX_TICKETS:,} tickets. Export a shorter period")
        else:
            self._seen.add((key, summary))
            places = [*given("queue"), *given("security")]
            for_hr = bool(_HR_KEY.fullmatch(key)) or any(map(names_hr, places))
            queues: dict[str, str] = {}
            for at in columns["queue"]:
                queues[header[at]] = queues.get(header[at]) or "".join(values[at : at + 1])
            who, hidden = requester.casefold(), bool(given("security"))
            self.tickets.append(
                Exported(where, key, summary, description, created, who, for_hr, queues, hidden)
            )

    def teams(self) -> tuple[str, list[str]]:
        """The column that says which team took a ticket, and each ticket's value in it."""
        columns = dict.fromkeys(column for ticket in self.tickets for column in ticket.queues)
        for column in columns:
            values = [ticket.queues.get(column, "") for ticket in self.tickets]
            # A desk's export often has one project throughout, and its teams in another column.
            if _same(column, self.team_column) or (
                not self.team_column and len({*values} - {""}) > 1
            ):
                return column, values
        if self.team_column:
            raise InputError(f"The export has no column called {self.team_column}.")
        raise InputError(
            "No column of the export names more than one team. Export Assignment group, Team, "
            "Group or Components, or name the column with --column."
        )


def names_hr(team: str) -> bool:
    return bool(_HR_QUEUE.search(team))


def whole_text(summary: str, description: str) -> str:
    """Many a description only repeats its subject, or starts by doing so."""
    return description if description.startswith(summary) else f"{summary}\n{description}".strip()


def read_export(file: Path, team_column: str = "") -> Export:
    export = Export(team_column)
    try:
        refuse_over(MAX_BYTES, file.stat().st_size)
        content = file.read_bytes()
        is_workbook = content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        tables = _sheets(content) if is_workbook else [_csv_rows(decode(content))]
        if not sum(export.take(rows, is_csv=not is_workbook) for rows in tables):
            raise InputError(
                f"none of its first {_HEADER_WITHIN} rows is a header with a column called "
                "Summary, Short description, Subject, Title or Description. Export that column, "
                "or rename the one that holds it"
            )
        if not export.tickets:
            raise InputError("it has a header but no tickets")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{file}: {error}.") from error
    return export


def _same(column: str, name: str) -> bool:
    return column.casefold().split() == name.casefold().split()


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()[:_KEPT]


def _columns(cells: Sequence[object]) -> Columns:
    names = [" ".join(re.findall(r"[a-z]+", _text(cell).casefold())) for cell in cells]
    found = {
        kind: [at for known in listed.split(", ") for at, name in enumerate(names) if name == known]
        for kind, listed in _NAMES.items()
    }
    has_text = found["summary"] or found["description"]
    return {kind: places for kind, places in found.items() if places and has_text}


def _csv_rows(text: str) -> Iterator[ExportRow]:
    def known_columns(separator: str) -> tuple[int, int]:
        lines = text[:200_000].split("\n")[:_HEADER_WITHIN]
        rows = (next(csv.reader([line[:100_000]], delimiter=separator), []) for line in lines)
        return max(
            ((len(_columns(row)), len(row)) for row in rows if _columns(row)), default=(0, 0)
        )

    separator = max(_SEPARATORS, key=known_columns)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line, usual_limit = 1, csv.field_size_limit(MAX_BYTES)  # people paste whole logs
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV ({error}). Check its quotes") from error
    finally:
        csv.field_size_limit(usual_limit)


def _sheets(content: bytes) -> Iterator[Iterator[ExportRow]]:
    from openpyxl import load_workbook

    try:
        open_archive(content)
        with warnings.catch_warnings(action="ignore"):  # about styles and features that it drops
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except _DAMAGED as error:
        raise InputError(_NO_WORKBOOK) from error
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # exporters often state them wrongly
            yield _sheet_rows(sheet.title, sheet.iter_rows(values_only=True))


def _sheet_rows(title: str, rows: Iterable[Sequence[object]]) -> Iterator[ExportRow]:
    try:
        for number, cells in enumerate(islice(rows, _MAX_ROWS), start=1):
            yield f"row {number} of {title}", cells
    except _DAMAGED as error:
        raise InputError(_NO_WORKBOOK) from error
