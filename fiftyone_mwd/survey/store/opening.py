"""From a dataset, a view or a name to its survey, in today's format."""

from pathlib import Path

import fiftyone as fo

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import Folder
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.store.database import prepare_database
from fiftyone_mwd.survey.store.datasets import (
    FORMAT_KEY,
    SURVEY_FORMAT,
    Samples,
    as_collection,
    companion_for,
    create_dataset,
    partner_of,
    require_known_format,
    require_unused,
    settings_of,
    survey_names,
)
from fiftyone_mwd.survey.store.inheriting import inherit
from fiftyone_mwd.survey.store.internals import dataset_id, root_dataset
from fiftyone_mwd.survey.store.migration import migrate
from fiftyone_mwd.survey.store.schema import declare_files
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.species_history import list_what_was_seen
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.work_folder import WorkFolder

HALF_RESTORED = "half_restored"


def find_in_any_state(samples: Samples) -> Survey | None:
    dataset = root_dataset(as_collection(samples))
    require_known_format(dataset)
    if (partner := partner_of(dataset)) is not None:
        require_known_format(partner)
    if dataset.media_type != "video":
        return Survey(partner, dataset) if settings_of(dataset).has("work_dir") else None
    return None if partner is None else Survey(dataset, partner)


def find_survey(samples: Samples, report: OnProgress = silent) -> Survey | None:
    """The survey that these samples belong to, if there is one yet. It writes only to migrate an older one."""
    survey = find_in_any_state(samples)
    if survey and survey.settings.get(HALF_RESTORED):
        raise MwdError(f"{survey.name} is only partly restored. Repeat mwd restore, or let it finish.")
    if survey and survey.settings.get(FORMAT_KEY) != SURVEY_FORMAT:
        migrate(survey, report)
    return survey


def find_or_inherit(dataset: fo.Dataset) -> Survey | None:
    """As `find_survey`, but a clone or a merge of scored datasets becomes a survey."""
    survey = find_survey(dataset)
    is_a_copy = dataset.has_field(MAIN_SCORES.run) and not (survey and survey.model())
    return open_survey(dataset) if is_a_copy else survey


def survey_named(name: str, *, work_dir: Folder | None = None, media_type: str = "video") -> Survey:
    """Opens the survey, making it if there is none."""
    prepare_database()
    if not fo.dataset_exists(name):
        require_unused(work_dir, by=name)
        create_dataset(name, media_type)
    return open_survey(fo.load_dataset(name), work_dir=work_dir)


def open_survey(samples: Samples, *, work_dir: Folder | None = None, report: OnProgress = silent) -> Survey:
    """The survey that these samples belong to. Any video or image dataset becomes one."""
    dataset, asked = root_dataset(as_collection(samples)), work_dir and WorkFolder.at(work_dir)
    known = find_survey(dataset, report)
    survey = known or _adopt(dataset, asked or None, report)
    if asked and asked != survey.recorded_work:
        if survey.recorded_work.exists or not asked.exists:
            raise MwdError(
                f"{survey.name} keeps its work in {survey.recorded_work.path} already. `mwd amend` changes that."
            )
        survey.point_at(asked)
    survey.recorded_work.require(survey.name)
    declare_files(survey)
    if _without_a_model(survey):
        others = list(filter(None, (find_in_any_state(n) for n in survey_names() if n != survey.name)))
        with survey.work.lock("inheriting"):
            for fields in _without_a_model(survey):
                inherit(survey, fields, others)
        find_survey(dataset, report)  # migrates what it has taken over
    if not known:
        list_what_was_seen(survey)
    return survey


def _without_a_model(survey: Survey) -> list[ScoreFields]:
    return [fields for fields in survey.declared_score_fields() if survey.model(fields.prefix) is None]


def _adopt(dataset: fo.Dataset, work: WorkFolder | None, report: OnProgress) -> Survey:
    if dataset.media_type is None:
        dataset.media_type = "video"
    if dataset.media_type not in ("video", "image"):
        raise MwdError(
            f"{dataset.name} is a {dataset.media_type} dataset, and only video and image datasets can be "
            "used. For groups, try select_group_slices(NAME).clone()."
        )
    require_unused(work.path if work else None, by=dataset.name)
    is_images = dataset.media_type == "image"
    survey = Survey(None, dataset) if is_images else Survey(dataset, companion_for(dataset))
    images_id = str(dataset_id(survey.images.dataset))
    if not survey.settings.has("work_dir"):
        default = Path(fo.config.default_dataset_dir, "mwd", f"{dataset.slug}-{images_id[-6:]}")
        work = work or WorkFolder.at(default)
        work.create()
        survey.settings.set("work_dir", str(work.path))
    migrate(survey, report)  # it may be a copy of an older survey's dataset
    if survey.videos.exists:
        survey.settings.set("partner", str(dataset_id(dataset)))
        settings_of(dataset).set("partner", images_id)
    return survey
