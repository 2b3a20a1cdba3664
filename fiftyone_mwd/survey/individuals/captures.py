"""The capture history: which individual was seen on which occasion."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Literal, get_args

import fiftyone as fo

from fiftyone_mwd.deployments.placing import Doubts
from fiftyone_mwd.errors import MwdError, some_of
from fiftyone_mwd.files import Folder, new_target
from fiftyone_mwd.identity.capture_files import CaptureFormat, CaptureHistory, Covariate
from fiftyone_mwd.identity.occasions import Period, Unit, calendar_periods, intervals, read_periods
from fiftyone_mwd.identity.records import require_one_of
from fiftyone_mwd.survey.footage.places import days_of
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.selection import pictures_in
from fiftyone_mwd.survey.store.survey import Survey

Occasion = Literal["day", "month", "year", "group"]
COVARIATE_FIELDS = (fo.IntField, fo.FloatField, fo.BooleanField, fo.StringField)
DATE_FIELDS = (fo.DateField, fo.DateTimeField)


def capture_history(
    samples: Samples,
    out: Folder | None = None,
    *,
    occasion: Occasion = "day",
    empty_occasions: bool = False,
    occasions: Folder | None = None,
    format: CaptureFormat | None = None,
    interval_unit: Unit | None = None,
    covariates: Sequence[str] = (),
    date_field: str | None = None,
) -> CaptureHistory:
    """From confirmed names alone. `out` is a new file: for MARK if it ends in .inp, else a table, or as `format` says.

    `empty_occasions` adds those on which the survey has pictures, but none with a name.
    `occasions` is your own table of them (occasion,start,end). `covariates` and `date_field` name your own fields.
    """
    format = format or ("mark" if out and Path(out).suffix.lower() == ".inp" else "table")
    unit: Unit = interval_unit or ("day" if occasion == "group" else occasion)
    require_one_of("occasion", occasion, get_args(Occasion))
    require_one_of("format", format, get_args(CaptureFormat))
    require_one_of("interval_unit", unit, get_args(Unit))
    if occasions is not None and occasion != "day":
        raise MwdError("Give either an occasion, or your own table of occasions.")
    if occasion == "group" and format != "table":
        raise MwdError(
            "MARK needs occasions in order of time, and groups have none. Give a table of occasions."
        )
    periods = None if occasions is None else read_periods(Path(occasions))
    (survey, within), doubts = prepare(samples), Doubts()
    covariates = [covariates] if isinstance(covariates, str) else covariates
    dates = [date_field] if date_field else []
    _require_fields(survey, covariates, COVARIATE_FIELDS, "numbers or text")
    _require_fields(survey, dates, DATE_FIELDS, "dates")
    found = survey.images.plus(*covariates, *dates).find(Q.REAL if empty_occasions else Q.NAMED)
    pictures = list(pictures_in(survey, within, found))
    days = _days(survey, pictures, date_field, Doubts() if occasion == "group" else doubts)

    if occasion == "group":
        occasion_of = {picture: picture.encounter for picture in pictures}
        names, gaps = tuple(sorted(set(filter(None, occasion_of.values())))), tuple[float, ...]()
    else:
        periods = periods or calendar_periods(filter(None, days.values()), occasion)
        occasion_of = {picture: _period_of(days[picture], periods) for picture in pictures}
        names = tuple(period.name for period in periods)
        gaps = intervals(periods, unit, whole=occasions is None and unit == occasion)
    photos = defaultdict(list)
    named = sorted((one for one in pictures if one.individual), key=lambda one: days[one] or date.max)
    for picture in named:
        photos[str(picture.individual)].append(picture)
    rows = {name: {occasion_of[picture] for picture in photos[name]} for name in sorted(photos)}
    captures = {name: tuple(int(when in row) for when in names) for name, row in rows.items() if any(row)}
    if not captures:
        raise MwdError(_why_empty(bool(named), occasion, has_table=occasions is not None))
    values = {field: _covariate(field, {name: photos[name] for name in captures}) for field in covariates}
    left_out = sum(not occasion_of[picture] for picture in named)
    history = CaptureHistory(names, captures, left_out, tuple(doubts.sentences()), gaps, unit, values)
    if out is not None:
        with new_target(Path(out).expanduser().absolute(), folder=False) as draft:
            history.write(draft, format)
    if format == "table":
        return history
    return replace(history, notes=(*history.notes, f"{history.intervals_in_words}."))


def _require_fields(survey: Survey, names: Sequence[str], kinds: tuple[type, ...], holding: str) -> None:
    images = survey.images.dataset
    for name in names:
        if not isinstance(images.get_field_schema().get(name), kinds):
            raise MwdError(f"{images.name} has no field of {holding} named {name!r}.")


def _days(
    survey: Survey, pictures: Sequence[Image], field: str | None, doubts: Doubts
) -> dict[Image, date | None]:
    """The user's own date outranks the camera's."""
    own = {picture: picture.stored(field) if field else None for picture in pictures}
    found = days_of(survey, [picture for picture in pictures if not own[picture]], doubts)
    return {
        one: day.date() if isinstance(day, datetime) else day or found[one.id] for one, day in own.items()
    }


def _period_of(day: date | None, periods: Sequence[Period]) -> str | None:
    return next((period.name for period in periods if day and period.start <= day <= period.end), None)


def _covariate(field: str, photos: dict[str, list[Image]]) -> dict[str, Covariate]:
    """A number is the earliest that was recorded. Text, such as the sex, must agree between photos."""
    values = {}
    for name, own in photos.items():
        recorded = [value for photo in own if (value := _value(photo.stored(field))) is not None]
        if len(words := {value for value in recorded if isinstance(value, str)}) > 1:
            raise MwdError(f"The photos of {name!r} disagree on {field}: {some_of(sorted(words))}.")
        if recorded:
            values[name] = recorded[0]
    if lacking := [name for name in photos if name not in values]:
        raise MwdError(
            f"No photo gives {field} for {some_of(lacking)}. Fill it in, or leave that covariate out."
        )
    return values


def _value(stored: object) -> Covariate | None:
    if isinstance(stored, str):
        return " ".join(stored.split()) or None
    return float(stored) if isinstance(stored, int | float) and math.isfinite(stored) else None


def _why_empty(has_names: bool, occasion: Occasion, *, has_table: bool) -> str:
    if not has_names:
        return "No photo here has a confirmed name yet."
    if has_table:
        return "No named photo has a date within those occasions."
    lacking = "group" if occasion == "group" else "date"
    return f"No named photo has a {lacking}. Import the names from a CSV file with a column {lacking}."
