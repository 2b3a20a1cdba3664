"""The `sort` verb: ingest a folder, score it and account for every file."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import fiftyone as fo
from fiftyone.core.utils import to_slug

from fiftyone_mwd.arguments import options_among
from fiftyone_mwd.deployments.sheet import read_deployments
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import Folder
from fiftyone_mwd.media.content import content_of
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.starter import ModelChoice
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.resolver.given_species import GivenSpecies, namings_in
from fiftyone_mwd.scoring.setup import PrecisionChoice
from fiftyone_mwd.survey.answers.settings_history import change_setting
from fiftyone_mwd.survey.footage.ingesting import IngestResult, add_files, find_footage
from fiftyone_mwd.survey.footage.places import SHEET_KEY, deployments_of, notes_on
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.result import ScoreResult
from fiftyone_mwd.survey.scoring.scoring import score_selection
from fiftyone_mwd.survey.scoring.sort_csv import COLUMNS, write_sort_csv
from fiftyone_mwd.survey.scoring.species_verbs import add_to_list
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.database import prepare_database
from fiftyone_mwd.survey.store.datasets import datasets_named, survey_names
from fiftyone_mwd.survey.store.opening import find_in_any_state, find_survey, open_survey, survey_named
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD
from fiftyone_mwd.survey.store.selection import pictures_in
from fiftyone_mwd.tables.sheets import require_replaceable

_FILES_THAT_IDENTIFY_A_DRIVE = 12
_THE_SORT = "mwd sort"
"""What a sort sets up is not the person's last step, or one Z too many would take it away."""


@dataclass(frozen=True)
class SortResult:
    name: str
    ingested: IngestResult
    scored: ScoreResult
    notes: list[str]
    """What of the deployments sheet found no use, and which times rest on an assumption."""

    @property
    def complete(self) -> bool:
        """Whether every video and still was read to its end."""
        return not (self.scored.problems or self.ingested.inaccessible)


def sort(
    folder: Folder,
    *,
    name: str | None = None,
    target: str | None = None,
    species: GivenSpecies | None = None,
    work_dir: Folder | None = None,
    deployments: Folder | None = None,
    csv: Folder | None = None,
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
    on_ready: Callable[[str], object] | None = None,
    progress: OnProgress = silent,
) -> SortResult:
    """`ingest`, then `score`, for the files under `folder`. This is `mwd sort`.

    `species` are added to the survey's list, as by `add_species`.
    `on_ready` gets the survey's name once it can be opened, before any scoring, unless no file is readable.
    """
    scoring = options_among(ScoreOptions, locals())
    sheet = None if deployments is None else read_deployments(Path(deployments).expanduser())
    namings = None if species is None else namings_in(species)
    root, found = find_footage(folder, progress)
    if csv is not None:
        require_replaceable(Path(csv), COLUMNS)
    prepare_database(progress)
    name = name or _survey_that_moved_here(found.media) or _name_from(root)
    known = next((find_survey(taken, progress) for taken in datasets_named(name)), None)
    if known and work_dir is not None:
        open_survey(known.images.dataset, work_dir=work_dir)  # its model may have moved with its work folder
    scoring.load_model(known)
    survey = survey_named(name, work_dir=work_dir)
    survey.state_target(target)
    if namings:
        add_to_list(survey, namings, by=_THE_SORT, report=progress)
    if sheet:
        change_setting(survey, SHEET_KEY, sheet, "the import of a deployments sheet", by=_THE_SORT)
    ingested = add_files(survey, root, found, progress)
    chosen = ingested.selection()
    made = survey.images.only(Image.source).find(~Q.ORIGINALS)
    chosen.images.extend(frame.id for frame in pictures_in(survey, chosen, made))
    scored = score_selection(survey, chosen, scoring, progress, on_ready=on_ready)
    if csv is not None:
        write_sort_csv(survey, ingested, scored.problems, scoring.fields, Path(csv))
    return SortResult(survey.name, ingested, scored, notes_on(deployments_of(survey)) if sheet else [])


def _survey_that_moved_here(paths: list[Path]) -> str | None:
    """A drive that is mounted under another name is still the same survey, on the next run too."""
    here = {}
    for path in paths[:: -(-len(paths) // _FILES_THAT_IDENTIFY_A_DRIVE)]:
        with suppress(OSError):
            if path.stat().st_size:
                here[str(path)] = content_of(path)
    query = Q.among(File.media_id, (one.media_id for one in here.values()))
    query |= Q.among(File.fingerprint, filter(None, (one.fingerprint for one in here.values())))
    for survey in filter(None, map(find_in_any_state, survey_names())):
        files = list(chain(*(table.find(query) for table in survey.tables)))
        stayed = {f for f in files if f.filepath in here and f.identity.matches(here[f.filepath])}
        ours = sum(f.is_replaced or f in stayed or not f.path.exists() for f in files)
        if survey.videos.exists and 2 * ours > len(set(here.values())):
            return survey.name
    return None


def _name_from(folder: Path) -> str:
    name = folder.name[:80]
    if name in survey_names():
        return name
    if fo.dataset_exists(name):
        raise MwdError(f"You have a dataset named {name} that is not a survey. Choose a name with --name.")
    with suppress(ValueError):
        if to_slug(name) not in map(to_slug, fo.list_datasets()):
            return name
    # FiftyOne tells names apart by their English letters and digits alone.
    return f"{name} {hashlib.sha256(name.encode()).hexdigest()[:6]}".strip()
