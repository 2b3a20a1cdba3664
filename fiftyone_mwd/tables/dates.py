"""Dates as people write them in a table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser as date_parser

from fiftyone_mwd.tables.sheets import Row

_SPREADSHEET_EPOCH = date(1899, 12, 30)
_ORDERS = ("day first", "month first", "year first")


def read_dates(rows: Sequence[Row], column: str) -> list[date | None]:
    """A column of dates in any one spelling. Day, month and year are told apart by the column as a whole."""
    readings = [_readings(row, column) for row in rows]
    fitting = [order for order in _ORDERS if all(order in reading for reading in readings if reading)]
    days = []
    for row, reading in zip(rows, readings, strict=True):
        possible = sorted({day for order, day in reading.items() if order in (fitting or _ORDERS)})
        if len(possible) > 1:
            raise row.fault(
                f"the date {row[column]!r} could be {' or '.join(map(str, possible))}. "
                "Write it as year-month-day, with four digits for the year."
            )
        days.append(possible[0] if possible else None)
    return days


def _readings(row: Row, column: str) -> dict[str, date]:
    """The date in each order that gives one."""
    text = row.optional(column)
    if text is None:
        return {}
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's day number
        return dict.fromkeys(_ORDERS, _SPREADSHEET_EPOCH + timedelta(days=int(text[:5])))
    text = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text)  # as in EXIF
    parts = re.match(r"(\d\d?)([./ -])(\d\d?)\2(\d{4}|\d\d)\b", text) or re.fullmatch(
        r"(\d\d)()(\d\d)(\d\d)", text
    )
    if parts:
        first, mark, second, third = parts.groups()
        readings = {"day first": _date(third, second, first), "month first": _date(third, first, second)}
        if mark == "." and readings["day first"]:  # nobody puts the month first with dots
            readings["month first"] = readings["day first"]
        if len(first) == len(third) == 2 and (day := _date(first, second, third)) and day <= date.today():
            readings["year first"] = day
        if found := {order: day for order, day in readings.items() if day}:
            return found
    else:
        with suppress(ValueError, OverflowError):
            # Two defaults show whether the text gave the year, the month and the day itself.
            defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
            days = {date_parser.parse(text, default=default, ignoretz=True).date() for default in defaults}
            if len(days) == 1:
                return dict.fromkeys(_ORDERS, min(days))
    raise row.fault(f"{row[column]!r} is not a whole date. Write it as year-month-day.")


def _date(year: str, month: str, day: str) -> date | None:
    with suppress(ValueError):
        return date(date_parser.parserinfo().convertyear(int(year)), int(month), int(day))
    return None
