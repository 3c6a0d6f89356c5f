"""The numbers behind the chart over time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from math import ceil, floor, log10

from deskhand.operations.report.document import Column, Timeline
from deskhand.operations.report.period import ReportPeriod

_MAX_COLUMNS = 62


def timeline(period: ReportPeriod, dated: Iterable[tuple[date, str]]) -> Timeline | None:
    """Counts each day's tones, by day, week or month as the period's length allows."""
    unit = "day"
    if period.days > _MAX_COLUMNS:
        unit = "week" if period.days <= 7 * _MAX_COLUMNS else "month"

    def first_of(day: date) -> date:
        back = {"day": 0, "week": day.weekday(), "month": day.day - 1}[unit]
        return max(day - timedelta(back), period.first)

    counts: dict[date, Counter[str]] = defaultdict(Counter)
    for day, tone in dated:
        counts[first_of(day)][tone] += 1
    firsts = dict.fromkeys(first_of(period.first + timedelta(n)) for n in range(period.days))
    if not counts or len(firsts) < 2:
        return None
    return Timeline(unit, [Column(first, dict(counts[first])) for first in firsts])


def ticks(chart: Timeline) -> range:
    """Round values from 0 to the tallest column or above."""
    tallest = max(sum(column.counts.values()) for column in chart.columns)
    size = 10 ** max(0, floor(log10(tallest / 4)))
    step = next(size * times for times in (1, 2, 5, 10) if size * times * 5 >= tallest)
    return range(0, ceil(tallest / step) * step + 1, step)
