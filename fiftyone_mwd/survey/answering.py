"""The way in for every answer that a person gives, from Python, a form or a panel."""

from collections.abc import Sequence

from bson import ObjectId

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.pulling import Moment
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.tag_finding import remove_tags
from fiftyone_mwd.survey.tags import collect_tags_on
from fiftyone_mwd.survey.verdicts import MarkResult, record, replaced_by, require_few_replaced
from fiftyone_mwd.tables.labelled_files import Verdict


def answer(
    survey: Survey,
    answers: Sequence[tuple[Subject, Verdict | None]],
    *,
    overwrite: bool = False,
    by: str | None = None,
    via: str = "mark",
    report: OnProgress = silent,
) -> MarkResult:
    """Tags that lie on the same footage are older, so they are stored first, and these answers stand."""
    subjects = {subject for subject, _ in answers}
    images = [subject for subject in subjects if isinstance(subject, ObjectId)]
    videos = {subject.video_id for subject in subjects if isinstance(subject, Moment)}
    if survey.videos:
        sources = {
            s[F.SOURCE]
            for s in survey.images.with_ids(images, F.ORIGIN, F.SOURCE)
            if s.get(F.ORIGIN) == "frame"
        }
        videos.update(video["_id"] for video in survey.videos.having(F.MEDIA_ID, sources, "_id"))
    contradictory = collect_tags_on(survey, images=images, videos=list(videos))
    require_few_replaced(replaced_by(survey, answers), "verdict", overwrite=overwrite)
    result = record(survey, answers, by=by, via=via, report=report)
    settled = subjects | set(map(ObjectId, result.sample_ids))
    remove_tags(survey, (tag for tag in contradictory if tag.subject in settled))
    return result
