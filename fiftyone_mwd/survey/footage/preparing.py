"""The first step of a verb. After it, the verb's samples have their media ids, sizes and times."""

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.headers import read_headers
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.selection import narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


def prepare(samples: Samples, report: OnProgress = silent) -> tuple[Survey, Selection | None]:
    """Gives the survey and the part of it that `samples` stand for, or None for all."""
    collection = as_collection(samples)
    survey, within = open_survey(collection, report=report), narrowed(collection)
    worked_on = within and survey.images.ids(survey.images.worked_on() & Q.HEADER_UNREAD)
    read_headers(survey, within and Selection(within.videos, [*within.images, *(worked_on or ())]), report)
    return survey, within
