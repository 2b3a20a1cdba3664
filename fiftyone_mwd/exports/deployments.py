"""Site, position, time zone and species: from the files, and else from a deployments sheet."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.records import Footage
from fiftyone_mwd.exports.writing import some_of
from fiftyone_mwd.sheets import Row, read_dates, read_sheet

COLUMNS = ("site", "latitude", "longitude", "time_zone", "species", "date")
_NUMBER = r"(\d+(?:[.,]\d+)?(?:E[+-]\d\d)?)"
_ANGLE = re.compile(rf"([+-]?){_NUMBER}(?:[°º\s]\s*(?:{_NUMBER}['′’\s]?\s*(?:{_NUMBER}(?:[\"″”]|'')?)?)?)?")
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-]?)(\d\d?)(?::?([0-5]\d)(?::00)?|[.,](\d\d?))?")


@dataclass(frozen=True)
class Deployment:
    """What is known of one file. Nothing in it is guessed."""

    site: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    time_zone: tzinfo | None = None
    species: str | None = None
    day: date | None = None
    clock: datetime | None = None

    def time_at(self, seconds: float) -> date | None:
        """A datetime if the file has a clock, with a zone if one is known; else the sheet's day."""
        if self.clock is None:
            return self.day
        return (self.clock + timedelta(seconds=seconds)).replace(tzinfo=self.clock.tzinfo or self.time_zone)

    def iso_time(self, seconds: float) -> str | None:
        time = self.time_at(seconds)
        if isinstance(time, datetime):
            return time.isoformat(timespec="seconds")
        return time.isoformat() if time else None


@dataclass
class Deployments:
    """`facts` holds each row's filled cells, by the parts of its folder's name."""

    facts: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)
    species: str | None = None

    def of(self, footage: Footage) -> Deployment:
        """A row for a deeper folder outranks a wider one, cell by cell."""
        parts, known = _parts(footage.path.as_posix()), dict[str, Any](species=self.species)
        known |= self.facts.get((), {})
        for end in range(len(parts) + 1) if self.facts else ():
            for start in reversed(range(end)):
                known |= self.facts.get(parts[start:end], {})
        if footage.capture.latitude is not None:
            known |= {"latitude": footage.capture.latitude, "longitude": footage.capture.longitude}
        return Deployment(**known, clock=footage.capture.time)

    def unused(self, paths: Sequence[Path]) -> list[str]:
        """The folders that hold none of these files, which are likely misspelt."""
        joined = "\n".join("/" + "/".join(_parts(path.as_posix())) + "/" for path in paths if self.facts)
        return ["/".join(parts) for parts in self.facts if parts and f"/{'/'.join(parts)}/" not in joined]


class Gaps:
    """Gathers what is missing, so that one message can name it all."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def note(self, footage: Footage, facts: dict[str, object]) -> bool:
        """Returns whether any of `facts` is missing."""
        missing = [name for name, value in facts.items() if value is None]
        for name in missing:
            self._files.setdefault(name, []).append(footage.name)
        return bool(missing)

    def sentences(self) -> list[str]:
        return [f"No {name} is known for {some_of(files)}." for name, files in self._files.items()]

    def refuse(self, reader: str) -> None:
        if self._files:
            raise MwdError(
                f"{reader} needs more than the files say. {' '.join(self.sentences())} Give a deployments "
                f"sheet with the column folder and any of {', '.join(COLUMNS)}."
            )


def read_deployments(sheet: Path | None, species: str | None = None) -> Deployments:
    deployments = Deployments(species=species or None)
    if sheet is None:
        return deployments
    rows = read_sheet(sheet, required=("folder",), optional=(*COLUMNS, "timezone"))
    for row, day in zip(rows, read_dates(rows, "date"), strict=True):
        facts = _facts(row) | ({"day": day} if day else {})
        if facts and not row["folder"]:
            raise row.fault("it names no folder. Write * for all the footage.")
        if facts and deployments.facts.setdefault(_parts(row["folder"]), facts) != facts:
            raise row.fault(f"an earlier row says something else of {row['folder']!r}")
    if not deployments.facts:
        raise MwdError(f"{sheet} fills in none of the columns {', '.join(COLUMNS)}")
    return deployments


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFKC", name).casefold())
    return tuple(part for part in parts if part not in ("", ".", "*"))


def _facts(row: Row) -> dict[str, Any]:
    latitude, longitude = _degrees(row, "latitude", "NS", 90), _degrees(row, "longitude", "EW", 180)
    if (latitude is None) != (longitude is None):
        raise row.fault("a position needs both a latitude and a longitude")
    facts = {
        "site": row.optional("site"),
        "latitude": latitude,
        "longitude": longitude,
        "time_zone": _time_zone(row),
        "species": " ".join((row.optional("species") or "").split()) or None,
    }
    return {name: value for name, value in facts.items() if value is not None}


def _degrees(row: Row, column: str, sides: str, limit: int) -> float | None:
    if row.optional(column) is None:
        return None
    text = _plain_sign(row[column]).upper()
    side = [letter for letter in text if letter in sides]
    angle = _ANGLE.fullmatch(text.strip(sides + " "))
    if angle and len(side) + bool(angle[1]) <= 1:
        degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in angle.groups()[1:])
        value = round(degrees + minutes / 60 + seconds / 3600, 7)
        if value <= limit and max(minutes, seconds) < 60:
            return -value if angle[1] == "-" or side == [sides[1]] else value
    raise row.fault(
        f"{row[column]!r} is not a {column}. Write degrees from -{limit} to {limit}, such as -16.25."
    )


def _time_zone(row: Row) -> tzinfo | None:
    text = row.optional("time_zone") or row.optional("timezone")
    if text is None:
        return None
    if offset := _OFFSET.fullmatch(_plain_sign(text).lower()):
        hours = float(f"{offset[2]}.{offset[4] or 0}") + int(offset[3] or 0) / 60
        if hours <= 14 and (4 * hours).is_integer():
            return timezone(timedelta(hours=-hours if offset[1] == "-" else hours))
    if name := _zone_names().get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    raise row.fault(f"{text!r} is not a time zone. Write one such as Australia/Brisbane or UTC+10.")


def _plain_sign(text: str) -> str:
    """Spreadsheets put an apostrophe before a sign, and word processors lengthen the minus."""
    return re.sub("[−–]", "-", text).removeprefix("'")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
