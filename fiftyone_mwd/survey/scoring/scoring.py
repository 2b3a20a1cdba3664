"""The verbs `score` and `apply_threshold`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fiftyone_mwd.arguments import options_among
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.starter import ModelChoice
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.scoring.setup import PrecisionChoice
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.answers.tags import collect_survey_tags
from fiftyone_mwd.survey.footage.headers import read_headers
from fiftyone_mwd.survey.footage.pictures import restore_frame_pictures
from fiftyone_mwd.survey.footage.tiles import restore_tiles
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.result import ScoreResult, tally
from fiftyone_mwd.survey.scoring.run import ScoreRun
from fiftyone_mwd.survey.scoring.sightings import renew_sightings
from fiftyone_mwd.survey.scoring.species_scores import SpeciesScores, with_its_species
from fiftyone_mwd.survey.scoring.species_sightings import renew_species
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.display import configure_app
from fiftyone_mwd.survey.store.opening import find_survey, open_survey
from fiftyone_mwd.survey.store.schema import declare_scores
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import everything, narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


def score(
    samples: Samples,
    *,
    model: ModelChoice | None = None,
    animals: Sequence[str] | None = None,
    field: str = DEFAULT_FIELD,
    every: int | None = None,
    scan: bool = False,
    threshold: float | None = None,
    gap_seconds: float | None = None,
    device: Device = "auto",
    precision: PrecisionChoice = "auto",
    workers: int | None = None,
    ray: str | None = None,
    progress: OnProgress = silent,
) -> ScoreResult:
    """Gives every Nth frame and every still a probability and a heatmap. Repeating it resumes.

    A scan comes first, then a closer look around what it found, then the rest; `scan` stops before the rest.
    A dataset stands for its whole survey, videos and images; a view for its own files. A model or a stride
    that is tried on a view does not become the survey's.
    """
    options, collection = options_among(ScoreOptions, locals()), as_collection(samples)
    options.load_model(find_survey(collection, progress))
    survey, within = open_survey(collection), narrowed(collection)
    is_a_trial = bool(within) and _count_files(survey, within) < _count_files(survey, None)
    return score_selection(survey, within or everything(survey), options, progress, is_a_trial=is_a_trial)


def score_selection(
    survey: Survey,
    chosen: Selection,
    options: ScoreOptions,
    report: OnProgress,
    *,
    is_a_trial: bool = False,
    on_ready: Callable[[str], object] | None = None,
) -> ScoreResult:
    field = options.field
    with survey.work.exclusive("scoring"):
        model = options.load_model(survey)
        remembered = survey.remembered_models(field).get(model.id)
        active = options.applied_to(ActiveModel.of(model, survey.model(field), remembered))
        active = active if is_a_trial and survey.model(field) else with_its_species(survey, active, model)
        declare_scores(survey, options.fields)
        # First, so that a rerun after a full disk knows the model.
        _remember(survey, field, active, is_a_trial)
        model = survey.work.own_copy(model)
        active = active.model_copy(update={"model_folder": str(model.folder)})
        _remember(survey, field, active, is_a_trial)
        read_headers(survey, chosen, report, previews=False, retry=True)
        configure_app(survey)
        collect_survey_tags(survey)
        restore_frame_pictures(survey, survey.images.find(Q.FRAMES), report)
        restore_tiles(survey, chosen, report)
        if on_ready and any(survey.files(Q.READABLE, within=chosen)):
            on_ready(survey.name)
        run = ScoreRun(survey, model, active, options, report)
        try:
            run.score(chosen)
        finally:
            refresh_outcomes(survey)
        configure_app(survey)
    tally(survey, chosen, options.fields, run.result, run.active, run.passed_over)
    return run.result


def apply_threshold(
    samples: Samples,
    threshold: float,
    *,
    gap_seconds: float | None = None,
    species: str | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> ScoreResult:
    """Updates the whole survey's sightings, best frames, outcomes and saved views from the stored scores.

    Stale videos keep their sightings, as a threshold means nothing to another model's scores. A scoring run
    that is under way takes up the new threshold. With `species`, the threshold is that one's own.
    """
    options = ScoreOptions(threshold=threshold, gap_seconds=gap_seconds, field=field)
    survey = open_survey(samples, report=progress)
    active = survey.require_model(field)
    if species is not None:
        active = _with_threshold_for(survey, options.fields, species, threshold)
        options = replace(options, threshold=None)
    active = options.applied_to(active)
    survey.activate(field, active)
    refresh_outcomes(survey)
    configure_app(survey)
    renew_sightings(survey, options.fields, active, progress)
    renew_species(survey, options.fields, progress)
    result = ScoreResult.of(survey, active)
    tally(survey, everything(survey), options.fields, result, active, {})
    return result


def _with_threshold_for(survey: Survey, fields: ScoreFields, name: str, threshold: float) -> ActiveModel:
    active, own = survey.require_model(fields.prefix), SpeciesScores(survey, fields).require(name).heads
    chosen = {"threshold": threshold, "threshold_set_at": now()}
    heads = [head.model_copy(update=chosen) if head in own else head for head in active.species]
    return active.model_copy(update={"species": tuple(heads)})


def _count_files(survey: Survey, within: Selection | None) -> int:
    return len(list(survey.files(Q.ORIGINALS, within=within)))


def _remember(survey: Survey, field: str, model: ActiveModel, is_a_trial: bool) -> None:
    current = survey.model(field)
    if not (is_a_trial and current):
        survey.activate(field, model)
    elif current.model_id == model.model_id:
        survey.activate(field, model.model_copy(update={"every": current.every}))
    else:
        survey.remember_model(field, model)
