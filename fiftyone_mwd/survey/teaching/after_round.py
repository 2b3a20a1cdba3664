"""Bringing a survey's scores up to date with a new round."""

from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.scoring.best_frames import renew_pictures
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.rescoring import rescore
from fiftyone_mwd.survey.scoring.run import ScoreRun
from fiftyone_mwd.survey.scoring.species_sightings import renew_species
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.display import configure_app
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.selection import everything
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.teaching.queue import most_instructive, pull_candidates
from fiftyone_mwd.training.queue import value_of

MOST_UNINDEXED_IMAGES = 2000
_MOST_VIDEOS_PULLED_FROM = 200
_CANDIDATES = Q.equal(Image.is_candidate, True)


def is_soon_described(survey: Survey) -> bool:
    """Whether a round could read the whole survey again."""
    if survey.videos.count() or survey.images.count() > MOST_UNINDEXED_IMAGES:
        return False
    stills = list(survey.images.find(Q.ORIGINALS))
    return len(connected(survey, stills)) == len(stills)


def fill_pool(survey: Survey, fields: ScoreFields, pool: int, report: OnProgress) -> None:
    room = pool - survey.images.count(_CANDIDATES & Q.UNREVIEWED)
    if room > 0 and survey.videos.exists and survey.model(fields.prefix):
        pull_candidates(survey, most_instructive(survey, fields, room, only_new=True), report)


def rescore_season(
    survey: Survey, model: Model, fields: ScoreFields, device: Device, report: OnProgress
) -> int:
    """What is reviewed, then all that the index holds, then the other images most in doubt. Returns how many files."""
    active, everything_now = survey.require_model(fields.prefix), everything(survey)
    certain = Q.REVIEWED | Q.NEGATIVES | _CANDIDATES
    count = rescore(survey, survey.images.ids(certain), model, fields, device, report)
    configure_app(survey)
    run = ScoreRun(survey, model, active, ScoreOptions(field=fields.prefix), report)
    run.catch_up(everything_now)
    refresh_outcomes(survey)
    left = survey.images.only(fields.prob).find(~certain & ~Q.scored_by(fields, model.id))
    doubtful, scores = active.most_doubtful, {one.id: one.scores(fields).probability for one in left}
    values = value_of([doubtful if score is None else score for score in scores.values()], doubtful)
    ids = [key for _, key in sorted(zip(-values, scores, strict=True))[:MOST_UNINDEXED_IMAGES]]
    count += rescore(survey, ids, model, fields, device, report)
    renew_pictures(survey, everything_now, fields, active, report, most_pulled=_MOST_VIDEOS_PULLED_FROM)
    renew_species(survey, fields, report)
    return count + run.result.files_scored
