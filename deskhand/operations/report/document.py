"""What a report says. The HTML page, the Markdown and the mail only lay it out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Figure:
    value: str
    label: str
    note: str = ""


@dataclass(frozen=True)
class Share:
    """A part of the whole. `tone` names its colour in every chart."""

    tone: str
    label: str
    meaning: str
    count: int


@dataclass(frozen=True)
class Column:
    first: date
    counts: dict[str, int]  # by tone


@dataclass(frozen=True)
class Timeline:
    unit: str  # day, week or month
    columns: list[Column]


@dataclass(frozen=True)
class Example:
    """Where to look a case up. It holds nothing that anybody wrote."""

    day: date | None
    note: str = ""
    ticket: str = ""
    url: str = ""
    request_id: str = ""


@dataclass(frozen=True)
class Entry:
    title: str
    count: int
    detail: str
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class Ranking:
    name: str
    tone: str
    heading: str
    about: str
    unit: str  # what an entry's count counts
    entries: list[Entry]
    footnote: str = ""  # what is left off, or why there is nothing

    @property
    def anchor(self) -> str:
        return self.name.lower().replace(" ", "-")


@dataclass(frozen=True)
class Grid:
    heading: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    empty: str = "None."


@dataclass(frozen=True)
class ReportDocument:
    kind: str
    subject: str  # the company, or the export
    period: str
    label: str  # such as "Sample", where the figures are not plain fact
    headline: str
    cautions: list[str]
    figures: list[Figure]
    shares_heading: str
    shares: list[Share]
    timeline: Timeline | None
    rankings: list[Ranking]
    grids: list[Grid]
    method: list[str]
    first_steps: list[tuple[Ranking, str]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.subject}, {self.period}"

    @property
    def total(self) -> int:
        return sum(share.count for share in self.shares)

    @property
    def percents(self) -> dict[str, str]:
        """By label."""
        return percents({share.label: share.count for share in self.shares})


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(part: float, whole: float) -> str:
    """Never rounded to none or to all."""
    if not whole:
        return "–"
    share = 100 * part / whole
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def percents(counts: Mapping[str, int]) -> dict[str, str]:
    """Parts of one whole. The largest remainders are rounded up, so that they add up to 100%."""
    if not (total := sum(counts.values())):
        return dict.fromkeys(counts, percent(0, 0))
    points = {name: 100 * count // total for name, count in counts.items()}
    by_remainder = sorted(counts, key=lambda name: -(100 * counts[name] % total))
    for name in by_remainder[: 100 - sum(points.values())]:
        points[name] += 1
    return {
        name: f"{rounded}%" if 0 < rounded < 100 else percent(counts[name], total)
        for name, rounded in points.items()
    }


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds:.1f}\N{NO-BREAK SPACE}s"
