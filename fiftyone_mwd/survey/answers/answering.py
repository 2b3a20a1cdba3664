"""The way in for every answer that a person gives, from Python, a form or a panel."""

from bson import ObjectId

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.answers.species_words import SpeciesAnswers
from fiftyone_mwd.survey.answers.tags import collect_tags_on
from fiftyone_mwd.survey.answers.verdicts import Verdicts, record, replaced_by, require_few_replaced
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.tags import remove_tags


def answer(
    survey: Survey,
    verdicts: Verdicts,
    *,
    overwrite: bool = False,
    by: str | None = None,
    via: str = "mark",
    species: SpeciesAnswers | None = None,
    part_of: Stamp | None = None,
    report: OnProgress = silent,
) -> Action:
    """Tags that lie on the same footage are older, so they are stored first, and these answers stand.

    A subject needs no verdict beside its `species`: one that is there makes it present.
    """
    species, given = species or {}, {subject for subject, _ in verdicts}
    seen = [subject for subject, said in species.items() if any(one.is_present for one in said)]
    unsaid = [subject for subject in seen if subject not in given]
    holders = Holders(survey, unsaid)
    lacking = (one for one in unsaid if not (said := holders.answer_on(one)) or said.label != "present")
    verdicts = [*verdicts, *((subject, "present") for subject in lacking)]
    subjects = given | species.keys()
    images = [subject for subject in subjects if isinstance(subject, ObjectId)]
    sources = {frame.source for frame in survey.images.only(Image.source).with_ids(images, Q.FRAMES)}
    videos = {subject.video_id for subject in subjects if isinstance(subject, Moment)}
    videos.update(video.id for video in survey.videos.only().having(Video.media_id, sources))
    contradictory = collect_tags_on(survey, images=images, videos=videos)
    require_few_replaced(
        0 if overwrite else replaced_by(survey, verdicts, species), "verdict", overwrite=overwrite
    )
    action = record(survey, verdicts, by=by, via=via, species=species, part_of=part_of, report=report)
    settled = {subject for subject, _ in verdicts} | set(map(ObjectId, action.sample_ids) if verdicts else ())
    remove_tags(survey, (tag for tag, subject in contradictory.items() if subject in settled))
    return action
