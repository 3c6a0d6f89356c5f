"""Time zones and countries by name, from the tz database."""

from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzdata  # Lambda's image and Windows have no zones of their own

# The database's own names for these are not the usual ones.
_USUAL_NAMES = {"GB": "United Kingdom", "KR": "South Korea", "KP": "North Korea"}
_ALSO_WRITTEN = {"UK": "GB", "USA": "US"}


class Country(NamedTuple):
    code: str
    name: str


def zone_called(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def country_called(name_or_code: str) -> Country | None:
    wanted = _ALSO_WRITTEN.get(name_or_code.upper(), name_or_code).casefold()
    every = (Country(code, _USUAL_NAMES.get(code, name)) for code, name in listed_countries())
    return next((each for each in every if wanted in map(str.casefold, each)), None)


def listed_countries() -> list[Country]:
    """Under the database's own names."""
    return [Country(*row) for row in _table("iso3166.tab")]


def only_zone_of(country: Country) -> str:
    """Empty if its clocks differ. Zones that differed only in the past count as one."""
    zones = [row[2] for row in _table("zone.tab") if row[0] == country.code]
    seasons = [datetime.now(UTC).replace(month=month, day=1) for month in (1, 7)]
    clocks = {tuple(at.astimezone(ZoneInfo(z)).utcoffset() for at in seasons) for z in zones}
    return zones[0] if len(clocks) == 1 else ""


@cache
def _table(name: str) -> list[list[str]]:
    lines = (files(tzdata) / "zoneinfo" / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]
