"""Changing a setting that is people's work, so that undo can take it back."""

from pydantic import BaseModel

from fiftyone_mwd.survey.answers.history import Action, new_stamp
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.setting_changes import write_setting
from fiftyone_mwd.survey.store.survey import Survey


def change_setting(
    survey: Survey,
    key: str,
    value: BaseModel,
    summary: str,
    *,
    by: str | None = None,
    part_of: Stamp | None = None,
) -> Action:
    """Undo goes into dictionaries key by key, so changes to other keys stand. Read the old value under the lock too."""
    stamp = part_of or new_stamp("setting", by, summary)
    with survey.work.lock("history"):
        changed = write_setting(survey, key, value, stamp)
    return Action(stamp.action, [], stamp.summary, settings=(key,) * changed)
