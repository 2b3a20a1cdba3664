"""The survey's deployments sheet, and with it the true time and place of its files and frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, timezone
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.deployments.placing import Deployments, Doubts, speed_of
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, read_deployments
from fiftyone_mwd.deployments.stereo import twins_of
from fiftyone_mwd.errors import plural, some_of, unread_columns_sentence
from fiftyone_mwd.media.info import Capture
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.describing import complete_headers
from fiftyone_mwd.survey.identity_fields import SEEN_ON
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.survey import Folder, Samples, Survey
from fiftyone_mwd.survey.table import Document

_STORE_KEY = "deployments"
_FACTS = (
    *("filepath", "metadata.duration", "metadata.frame_rate", F.MEDIA_ID),
    *(F.CAPTURED_AT, F.UTC_OFFSET, F.CLOCK_KIND, f"{F.LOCATION}.point", SEEN_ON),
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
    read, survey = read_deployments(Path(sheet).expanduser()), Survey.of(samples)
    store_sheet(survey, read)
    complete_headers(survey, progress)
    notes = notes_on(deployments_of(survey))
    if any(facts.frame_interval_seconds for facts in read.folders.values()):
        notes.append("Score again, so that every frame of a time-lapse is seen.")
    return DeploymentsResult(len(read.folders), notes)


def stored_sheet(survey: Survey) -> DeploymentSheet:
    return DeploymentSheet.model_validate(survey.store.get(_STORE_KEY) or {})


def store_sheet(survey: Survey, sheet: DeploymentSheet) -> None:
    survey.store.set(_STORE_KEY, sheet.model_dump(mode="json"))


def deployments_of(
    survey: Survey, sheet: DeploymentSheet | None = None, species: str | None = None
) -> Deployments:
    """`sheet` outranks the stored one, cell by cell."""
    stored = stored_sheet(survey)
    files = (file for table in survey.tables for file in table.find(F.ORIGINALS, *_FACTS))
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
        doubts.note(original.path.name, deployments.of(key))
    return [*filter(None, notes), *doubts.sentences()]


def days_of(
    survey: Survey, pictures: Iterable[ObjectId], doubts: Doubts | None = None
) -> dict[ObjectId, date | None]:
    """The local day of each of these stills and frames."""
    samples = survey.images.with_ids(pictures, *_FACTS, F.ORIGIN, F.SOURCE, F.SECONDS, F.SOURCE_NAME)
    sheet = stored_sheet(survey)
    deployments, days = Deployments(sheet, map(_original, _files_behind(survey, sheet, samples))), {}
    for sample in samples:
        keys = (sample.get(F.SOURCE), _key_of(sample))
        key = next(key for key in keys if key in deployments.originals)
        place = deployments.of(str(key))
        days[sample["_id"]] = place.day_at(sample.get(F.SECONDS) or 0 if key == keys[0] else 0)
        if doubts:
            doubts.note(sample.get(F.SOURCE_NAME) or Path(sample["filepath"]).name, place)
    return days


def output_for(video: Document, output: Output, sheet: DeploymentSheet) -> Output:
    """Every frame of a time-lapse is scored, and the gaps in its sightings are measured in true time."""
    facts = sheet.facts_for(Path(video["filepath"]))
    if facts.frame_interval_seconds is None:
        return output
    speed = speed_of((video.get("metadata") or {}).get("frame_rate"), facts)
    return output.model_copy(update={"every": 1, "gap_seconds": round(output.gap_seconds / speed, 6)})


def _files_behind(survey: Survey, sheet: DeploymentSheet, pictures: Sequence[Document]) -> Iterator[Document]:
    """A frame stands for itself only if its video has left the survey."""
    known = set()
    if survey.videos and any(picture.get(F.ORIGIN) == "frame" for picture in pictures):
        for video in survey.videos.find({}, *_FACTS):
            known.add(video.get(F.MEDIA_ID))
            yield video
    yield from (picture for picture in pictures if picture.get(F.SOURCE, "") not in known)
    if any(facts.true_start for facts in sheet.folders.values()):  # which counts from a folder's first file
        yield from (file for table in survey.tables for file in table.find(F.ORIGINALS, *_FACTS))


def _key_of(sample: Document) -> str:
    return sample.get(F.MEDIA_ID) or str(sample["_id"])


def _original(sample: Document) -> Original:
    time, offset, metadata = sample.get(F.CAPTURED_AT), sample.get(F.UTC_OFFSET), sample.get("metadata") or {}
    zone = None if offset is None else timezone(timedelta(hours=offset))
    longitude, latitude = ((sample.get(F.LOCATION) or {}).get("point") or {}).get("coordinates", (None, None))
    return Original(
        _key_of(sample),
        Path(sample["filepath"]),
        Capture(time and time.replace(tzinfo=zone), latitude, longitude, sample.get(F.CLOCK_KIND) or "local"),
        metadata.get("duration") or 0,
        metadata.get("frame_rate"),
        sample.get(SEEN_ON) and sample[SEEN_ON].date(),
    )
