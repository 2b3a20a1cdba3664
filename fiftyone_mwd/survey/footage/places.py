"""The survey's deployments sheet, and with it the true time and place of its files and frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.deployments.clocks import Clocks, speed_of
from fiftyone_mwd.deployments.placing import Deployments, Doubts
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, read_deployments
from fiftyone_mwd.deployments.stereo import twins_of
from fiftyone_mwd.errors import plural, some_of, unread_columns_sentence
from fiftyone_mwd.files import Folder
from fiftyone_mwd.media.info import Capture
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.survey import Survey

SHEET_KEY = "deployments"
_FACTS = (
    *(File.filepath, "metadata.duration", "metadata.frame_rate", File.media_id),
    *(File.captured_at, File.utc_offset, File.clock_kind, File.position, Image.seen_on, "created_at"),
)


@dataclass(frozen=True)
class DeploymentsResult:
    rows: int
    notes: list[str]

    def __str__(self) -> str:
        return " ".join([f"Stored a deployments sheet of {plural(self.rows, 'row')}.", *self.notes])


def import_deployments(
    samples: Samples, sheet: Folder, *, progress: OnProgress = silent
) -> DeploymentsResult:
    """Keeps a deployments sheet with the survey, in place of any earlier one, for scoring, training and exports."""
    read = read_deployments(Path(sheet).expanduser())
    survey, _ = prepare(root_dataset(as_collection(samples)), progress)
    survey.write(SHEET_KEY, read)
    notes = notes_on(deployments_of(survey))
    if any(facts.frame_interval_seconds for facts in read.folders.values()):
        notes.append("Score again, so that every frame of a time-lapse is seen.")
    return DeploymentsResult(len(read.folders), notes)


def stored_sheet(survey: Survey) -> DeploymentSheet:
    return survey.read(SHEET_KEY, DeploymentSheet) or DeploymentSheet()


def deployments_of(
    survey: Survey, sheet: DeploymentSheet | None = None, species: str | None = None
) -> Deployments:
    """`sheet` outranks the stored one, cell by cell."""
    stored, files = stored_sheet(survey), survey.files(Q.ORIGINALS, *_FACTS)
    return Deployments(stored.updated_by(sheet) if sheet else stored, map(_original, files), species)


def notes_on(deployments: Deployments, *, with_times: bool = True) -> list[str]:
    """What of the sheet found no use, and which times are assumed."""
    sheet, originals, doubts = deployments.sheet, deployments.originals, Doubts()
    notes = [unread_columns_sentence(sheet.unread_columns)]
    if unused := sheet.unused(original.path for original in originals.values()):
        notes.append(f"No footage lies in these folders of the deployments sheet: {some_of(unused)}.")
    if alone := [originals[key].path.name for key, twins in twins_of(deployments).items() if not twins]:
        notes.append(f"The other camera of the stereo rig has no file to match {some_of(alone)}.")
    for key, original in originals.items() if with_times else ():
        doubts.note(original.path.name, deployments.time_of(key))
    return [*filter(None, notes), *doubts.sentences()]


def days_of(
    survey: Survey, images: Sequence[Image], doubts: Doubts | None = None
) -> dict[ObjectId, date | None]:
    """The local day of each of these stills and frames. A frame stands for itself only if its video has gone."""
    sheet, has_frames = stored_sheet(survey), any(image.origin == "frame" for image in images)
    videos = {v.media_id: v for v in survey.videos.only(*_FACTS).find()} if has_frames else {}
    files = [*videos.values(), *(image for image in images if image.source not in videos)]
    if any(facts.true_start for facts in sheet.folders.values()):  # which counts from a folder's first file
        files += survey.files(Q.ORIGINALS, *_FACTS)
    clocks, days = Clocks(sheet, map(_original, files)), {}
    for image in images:
        key, seconds = (image.source, image.seconds) if image.source in videos else (image.key, 0)
        days[image.id] = clocks.time_of(key).day_at(seconds)
        if doubts:
            doubts.note(image.name, clocks.time_of(key))
    return days


def is_time_lapse(video: File, sheet: DeploymentSheet) -> bool:
    return bool(sheet.folders) and sheet.facts_for(video.path).frame_interval_seconds is not None


def settings_for(video: File, model: ActiveModel, sheet: DeploymentSheet) -> ActiveModel:
    """Every frame of a time-lapse is scored, and the gaps in its sightings are measured in true time."""
    if not is_time_lapse(video, sheet):
        return model
    speed = speed_of(video.metadata.get("frame_rate"), sheet.facts_for(video.path))
    return model.model_copy(update={"every": 1, "gap_seconds": round(model.gap_seconds / speed, 6)})


def _original(file: File) -> Original:
    time, hours = file.captured_at, file.utc_offset
    zone = None if hours is None else timezone(timedelta(hours=hours))
    latitude, longitude = file.position or (None, None)
    capture = Capture(time and time.replace(tzinfo=zone), latitude, longitude, file.clock_kind)
    seconds, rate = file.metadata.get("duration") or 0, file.metadata.get("frame_rate")
    day = file.seen_on if isinstance(file, Image) else None
    return Original(
        file.key, file.path, capture, seconds, rate, day, file.document.get("created_at") or datetime.min
    )
