"""Positions, depths, time zones and lengths of time, as people write them in a table."""

import re
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.tables.sheets import Row

_NUMBER = r"(\d+(?:[.,]\d+)?(?:E[+-]\d\d)?)"
_ANGLE = re.compile(rf"([+-]?){_NUMBER}(?:[°º\s]\s*(?:{_NUMBER}['′’\s]?\s*(?:{_NUMBER}(?:[\"″”]|'')?)?)?)?")
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-]?)(\d\d?)(?::?([0-5]\d)(?::00)?|[.,](\d\d?))?")
_CLOCK_LENGTH = re.compile(r"(?:(\d+) ?d(?:ays?)?,? ?)?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_AMOUNT = re.compile(
    r"(\d+(?:[.,]\d+)?(?:e[+-]\d\d)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\b ?"
)
_DEPTH = re.compile(rf"-?{_NUMBER} ?(?:M|METRES?|METERS?|(FT|FEET))?")
_METRES_IN_A_FOOT = 0.3048
_UNIT_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_LONGEST_SECONDS = 100 * 366 * 86_400
_TIME_OF_DAY = re.compile(r"(?:^|[ t])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)? ?([ap]m)?$")


class TypedCells(Row):
    """Cells that come from no table. Their `sheet` says whose they are."""

    @classmethod
    def of(cls, owner: str, cells: dict[str, str]) -> "TypedCells":
        return cls(Path(owner), 0, cells)

    def fault(self, problem: str) -> MwdError:
        return MwdError(f"{self.sheet.as_posix()}: {problem}")


def has_time_of_day(text: str) -> bool:
    return bool(_TIME_OF_DAY.search(text.strip().lower()))


def split_position(text: str) -> tuple[str, str]:
    """A latitude and a longitude in one cell. If it holds no two, the second is empty."""
    for between in (r";", r",\s", r"(?<=[NSns])[\s,]", r",", r"\s+"):
        if len(parts := re.split(between, text.strip())) == 2:
            return parts[0].strip(), parts[1].strip()
    return text, ""


def degrees_in(row: Row, column: str, sides: str, limit: int) -> float | None:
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


def time_zone_in(row: Row, column: str) -> str | float | None:
    """A name, or hours ahead of UTC."""
    text = row.optional(column)
    if text is None:
        return None
    if offset := _OFFSET.fullmatch(_plain_sign(text).lower()):
        hours = float(f"{offset[2]}.{offset[4] or 0}") + int(offset[3] or 0) / 60
        if hours <= 14 and (4 * hours).is_integer():
            return -hours if offset[1] == "-" else hours
    if name := _zone_names().get(text.lower().replace(" ", "_")):
        return name
    raise row.fault(f"{text!r} is not a time zone. Write one such as Australia/Brisbane or UTC+10.")


def as_zone(zone: str | float | None) -> tzinfo | None:
    if zone is None:
        return None
    return ZoneInfo(zone) if isinstance(zone, str) else timezone(timedelta(hours=zone))


def seconds_in(row: Row, column: str, *, bare_unit: str = "") -> float | None:
    """A length of time, such as -2 h 30 min or 00:00:05. A bare number counts only if it has a `bare_unit`."""
    if row.optional(column) is None:
        return None
    text = " ".join(_plain_sign(row[column]).lower().split())
    sign, text = -1 if text.startswith("-") else 1, text.lstrip("+- ")
    text += bare_unit if text[-1:].isdigit() and ":" not in text else ""
    if clock := _CLOCK_LENGTH.fullmatch(text):
        amounts = list(zip(clock.groups("0"), "dhms", strict=True))
    else:
        amounts = [] if _AMOUNT.sub("", text) else _AMOUNT.findall(text)
    seconds = sum(float(amount.replace(",", ".")) * _UNIT_SECONDS[unit[0]] for amount, unit in amounts)
    if (amounts or text == "0") and seconds < _LONGEST_SECONDS:
        return sign * seconds
    raise row.fault(f"{row[column]!r} is not a length of time. Give its unit, as in 5 s or -2 h 30 min.")


def soak_seconds_in(row: Row, column: str) -> float | None:
    """A bare number is in minutes."""
    seconds = seconds_in(row, column, bare_unit="min")
    if seconds is not None and seconds <= 0:
        raise row.fault(
            "the soak time must be more than 0. Leave it empty to count all the time in the water."
        )
    return seconds


def metres_in(row: Row, column: str) -> float | None:
    """A depth, whichever sign it is written with."""
    if row.optional(column) is None:
        return None
    if depth := _DEPTH.fullmatch(" ".join(_plain_sign(row[column]).upper().split())):
        return round(float(depth[1].replace(",", ".")) * (_METRES_IN_A_FOOT if depth[2] else 1), 3)
    raise row.fault(f"{row[column]!r} is not a depth. Write it in metres, such as 12.5.")


def time_of_day_in(row: Row, column: str) -> time:
    """Of a cell that holds a date and a time."""
    if serial := re.fullmatch(r"\d{5}[.,](\d+)", row[column]):  # a spreadsheet's day number
        return (datetime.min + timedelta(seconds=min(86_399, round(86_400 * float(f"0.{serial[1]}"))))).time()
    if parts := _TIME_OF_DAY.search(row[column].lower()):
        hour = int(parts[1]) % 12 + 12 * (parts[4] == "pm") if parts[4] else int(parts[1])
        if hour < 24:
            return time(hour, int(parts[2]), int(parts[3] or 0))
    raise row.fault(f"{row[column]!r} has no local time of day. Write it as 2024-07-14 08:30:00.")


def _plain_sign(text: str) -> str:
    """Spreadsheets put an apostrophe before a sign, and word processors lengthen the minus."""
    return re.sub("[−–]", "-", text).removeprefix("'")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
