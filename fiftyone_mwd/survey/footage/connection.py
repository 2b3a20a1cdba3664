"""Whether a sample's file is at its path now. Drives come and go, and cards are used again."""

from collections.abc import Sequence

from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import R


def connected(survey: Survey, files: Sequence[R]) -> list[R]:
    found = survey.work.media_ids.contents([file.path for file in files])
    return [file for file, content in zip(files, found, strict=True) if file.identity.matches(content)]


def is_connected(survey: Survey, file: File) -> bool:
    return bool(connected(survey, [file]))


def not_connected(file: File) -> str:
    return f"{file.path} is not there now. Connect its drive, or sort the folder where it lies."
