"""The settings' part of the history: what people changed in the species list, the sheet and their like."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.survey import Survey

_KEY = "changes"


class _Difference(BaseModel):
    path: list[str]
    """The setting's key, and the keys inside it. None stands for a value that is not there."""
    previous: Any
    value: Any


class _Change(BaseModel):
    stamp: Stamp
    differences: list[_Difference]
    undone_at: datetime | None = None


class _Changes(BaseModel):
    changes: list[_Change] = []


def write_setting(survey: Survey, key: str, value: BaseModel, stamp: Stamp) -> bool:
    """Whether anything changed. The history comes first: undoing a change that was never made does no harm."""
    earlier = survey.settings.get(key) or _blank(value)
    if differences := list(_differences([key], earlier, value.model_dump(mode="json"))):
        history = survey.read(_KEY, _Changes) or _Changes()
        history.changes.append(_Change(stamp=stamp, differences=differences))
        survey.write(_KEY, history)
        survey.write(key, value)
    return bool(differences)


def last_setting_stamp(survey: Survey, **matching: str) -> Stamp | None:
    """Of the latest change that is not undone, `by` a person or with a given `action`."""
    changes = reversed((survey.read(_KEY, _Changes) or _Changes()).changes)
    stamps = (change.stamp for change in changes if not change.undone_at)
    return next((one for one in stamps if matching.items() <= vars(one).items()), None)


def settings_before(survey: Survey, action: str) -> dict[str, Any]:
    """Those that the action changed, as they would be without it. What was changed since then stands."""
    settings: dict[str, Any] = {}
    for change in reversed((survey.read(_KEY, _Changes) or _Changes()).changes):
        for one in change.differences if change.stamp.action == action and not change.undone_at else ():
            settings.setdefault(one.path[0], survey.settings.get(one.path[0]))
            holder: Any = settings
            for key in one.path[:-1]:
                holder = holder.get(key) if isinstance(holder, dict) else None
            if isinstance(holder, dict) and holder.get(one.path[-1]) == one.value:
                holder.pop(one.path[-1], None)
                holder |= {} if one.previous is None else {one.path[-1]: one.previous}
    return settings


def put_back_settings(survey: Survey, action: str, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        survey.settings.set(key, value)
    if settings and (history := survey.read(_KEY, _Changes)):
        for change in (one for one in history.changes if one.stamp.action == action):
            change.undone_at = change.undone_at or now()
        survey.write(_KEY, history)


def _blank(value: BaseModel) -> dict[str, Any]:
    """So that even a setting's first change is taken back part by part."""
    return {key: {} for key, part in value.model_dump(mode="json").items() if isinstance(part, dict)}


def _differences(path: list[str], previous: Any, value: Any) -> Iterator[_Difference]:
    if isinstance(previous, dict) and isinstance(value, dict):
        for key in {**previous, **value}:
            yield from _differences([*path, key], previous.get(key), value.get(key))
    elif previous != value:
        yield _Difference(path=path, previous=previous, value=value)
