"""The `sort` verb: ingest a folder, score it and account for every file."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fiftyone as fo
from fiftyone.core.utils import to_slug

from fiftyone_mwd.deployments.sheet import read_deployments
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.database import prepare_database
from fiftyone_mwd.survey.ingesting import IngestResult, add_files, find_footage
from fiftyone_mwd.survey.places import deployments_of, notes_on, store_sheet
from fiftyone_mwd.survey.score_options import ScoreOptions
from fiftyone_mwd.survey.score_result import ScoreResult
from fiftyone_mwd.survey.scoring import score_selection
from fiftyone_mwd.survey.selection import with_pulled_frames
from fiftyone_mwd.survey.sort_csv import COLUMNS, write_sort_csv
from fiftyone_mwd.survey.survey import IMAGES_SUFFIX, Folder, Survey, survey_names
from fiftyone_mwd.tables.sheets import require_replaceable

_FILES_THAT_IDENTIFY_A_DRIVE = 12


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
    work_dir: Folder | None = None,
    deployments: Folder | None = None,
    csv: Folder | None = None,
    progress: OnProgress = silent,
    **options: Any,
) -> SortResult:
    """`ingest`, then `score` with `options`, for the files under `folder`. This is `mwd sort`."""
    scoring = ScoreOptions(**options)
    sheet = None if deployments is None else read_deployments(Path(deployments).expanduser())
    root, found = find_footage(folder, progress)
    if csv is not None:
        require_replaceable(Path(csv), COLUMNS)
    prepare_database(progress)
    name = name or _survey_that_moved_here(found.media) or _name_from(root)
    known = next((Survey.find(one) for one in (name, name + IMAGES_SUFFIX) if fo.dataset_exists(one)), None)
    if known and work_dir is not None:
        Survey.of(known.images.dataset, work_dir=work_dir)  # its model may have moved with its work folder
    scoring.load_model(known)
    survey = Survey.named(name, work_dir=work_dir)
    survey.state_target(target)
    if sheet:
        store_sheet(survey, sheet)
    ingested = add_files(survey, root, found, progress)
    scored = score_selection(survey, with_pulled_frames(survey, ingested.selection()), scoring, progress)
    if csv is not None:
        write_sort_csv(survey, ingested, scored.problems, F.OutputFields(scoring.field), Path(csv))
    return SortResult(survey.name, ingested, scored, notes_on(deployments_of(survey)) if sheet else [])


def _survey_that_moved_here(paths: list[Path]) -> str | None:
    """A drive that is mounted under another name is still the same survey, on the next run too."""
    here = {}
    for path in paths[:: -(-len(paths) // _FILES_THAT_IDENTIFY_A_DRIVE)]:
        with suppress(OSError):
            if path.stat().st_size:
                here[media_id(path)] = str(path)
    for name in survey_names():
        survey = Survey.find_in_any_state(name)
        samples = (
            [s for t in survey.tables for s in t.having(F.MEDIA_ID, here, "filepath", F.MEDIA_ID, F.REPLACED)]
            if survey
            else []
        )
        ours = [
            s
            for s in samples
            if s["filepath"] == here[s[F.MEDIA_ID]] or s.get(F.REPLACED) or not Path(s["filepath"]).exists()
        ]
        if survey and survey.videos and 2 * len(ours) > len(here):
            return name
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
