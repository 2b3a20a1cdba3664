"""What each FN and FP tag is about."""

from collections.abc import Sequence

from fiftyone_mwd.survey.footage.moments import Subject, frame_moment, span_moment
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.tags import StoredTag, tags_in_videos, tags_on_images
from fiftyone_mwd.tables.labelled_files import Verdict

MEANING: dict[str, Verdict] = {"FN": "present", "FP": "empty"}
Tags = dict[StoredTag, Subject]


def stored_tags(survey: Survey, images: Q.Query = Q.ALL, videos: Q.Query | None = Q.ALL) -> list[StoredTag]:
    """By default everywhere."""
    in_videos = tags_in_videos(survey, MEANING, videos) if videos else ()
    return [*tags_on_images(survey, MEANING, images), *in_videos]


def find_tags(survey: Survey, images: Q.Query = Q.ALL, videos: Q.Query | None = Q.ALL) -> Tags:
    tags = stored_tags(survey, images, videos)
    return {tag: subject_of(survey, tag.sample, tag.kind, tag.support, tag.fields) for tag in tags}


def subject_of(
    survey: Survey,
    file: File,
    kind: str | None,
    support: Sequence[int] | None,
    fields: ScoreFields = MAIN_SCORES,
) -> Subject:
    if not isinstance(file, Video):
        return file.id
    if support and kind == "frame":
        return frame_moment(survey, file, support[0])
    return span_moment(survey, file, fields, support)
