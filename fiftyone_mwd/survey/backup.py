"""The `backup` verb: all human work and models, as plain files."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import json_util
from fiftyone.core.odm.dataset import SampleFieldDocument

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.model.folder import CARD, require_vacant
from fiftyone_mwd.progress import OnProgress, Progress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.backup_format import (
    DATASET_DETAILS,
    FORMAT_VERSION,
    MANIFEST,
    WORK,
    WORK_MARK,
    BackupResult,
    Listing,
    Manifest,
    as_plain_json,
    checksum,
    lacking_in,
    tables_of,
)
from fiftyone_mwd.survey.frames import frame_rate
from fiftyone_mwd.survey.identity_fields import NAMED, SUGGESTIONS
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, keep_pictures
from fiftyone_mwd.survey.pulling import restore_frame_pictures
from fiftyone_mwd.survey.sighting_edits import made_by_people, stored_sightings
from fiftyone_mwd.survey.survey import Folder, Samples, Survey
from fiftyone_mwd.survey.table import Document, Table, saved_views
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.views import is_ours
from fiftyone_mwd.survey.work_folder import moved

_RECOMPUTABLE = {"cache", "frames", "notices", "previews", "proxies", "thumbnails"}
_LOCAL_SETTINGS = ("partner", "work_dir", "review:")
_BUILT_IN = {"id", "filepath", "metadata", "created_at", "last_modified_at"}
_MACHINE_ONLY = {"_id", "_rand", "_dataset_id", "_media_type", *_BUILT_IN}
_MACHINE_ONLY |= {*F.IMAGE_SCHEMA, *SUGGESTIONS} - {F.VERDICT, F.HISTORY, F.REGIONS}
_MADE_AGAIN = (F.SHOWN, F.THUMBNAIL, F.BROWSER_READY, F.STATUS, F.ERROR, "_dataset_id")


def backup(samples: Samples, out: Folder, *, progress: OnProgress = silent) -> BackupResult:
    """Writes the survey's verdicts, names, regions, users' fields, rounds and models to a new folder. No footage."""
    survey, folder = Survey.of(samples), Path(out).expanduser().absolute()
    require_vacant(folder)
    if folder.resolve().is_relative_to(survey.work.path):
        raise MwdError("A backup must lie outside the survey's work folder")
    collect_survey_tags(survey)
    worked_on = list(survey.images.find({"$or": [F.REVIEWED, NAMED]}, *PICTURE_FACTS))
    restore_frame_pictures(survey, worked_on, progress)
    keep_pictures(survey, (sample["_id"] for sample in worked_on), progress)
    outputs, tables = [F.OutputFields(field) for field in survey.outputs()], tables_of(survey)
    for table in tables.values():
        table.dataset.reload()
    schemas = {kind: _schema(table.dataset.get_field_schema(), "tags") for kind, table in tables.items()}
    listings: dict[Listing, Iterable[Document]] = {"images": _images(survey.images, outputs)}
    if survey.videos:
        schemas["frames"] = _schema(survey.videos.dataset.get_frame_field_schema(), "frame_number")
        listings |= {
            "videos": _videos(survey.videos, outputs, survey.target),
            "frames": _frames(survey.videos, outputs),
        }
    with written_whole(folder, tidy=True) as draft:
        progress(Progress("Backing up the models and pictures"))
        # The settings come first, so that a round that ends meanwhile is not listed without its model.
        settings = _settings_with_models(survey, draft / WORK)
        shutil.copytree(
            survey.work.path,
            draft / WORK,
            ignore=lambda parent, names: _left_behind(survey, parent, names),
            dirs_exist_ok=True,
        )
        counts = {
            kind: _write_listing(survey, documents, draft, kind, progress)
            for kind, documents in listings.items()
        }
        files = sorted(filter(Path.is_file, draft.rglob("*")))
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            name=survey.name,
            settings=moved(settings, f"{survey.work.path}/", WORK_MARK),
            fields=schemas,
            samples=counts,
            details={
                kind: as_plain_json({name: getattr(table.dataset, name) for name in DATASET_DETAILS})
                for kind, table in tables.items()
            },
            saved_views={
                kind: [view for view in saved_views(table.dataset) if not is_ours(view["description"])]
                for kind, table in tables.items()
            },
            checksums={file.relative_to(draft).as_posix(): checksum(file) for file in files},
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return BackupResult(survey.name, folder, survey.images.count(F.REVIEWED), lacking=lacking_in(survey))


def _settings_with_models(survey: Survey, work: Path) -> dict[str, Any]:
    """A model that lies outside the work folder is copied into the backup's."""
    keys = (key for key in survey.store.list_keys() if not key.startswith(_LOCAL_SETTINGS))
    settings = {key: survey.store.get(key) for key in keys}
    for field, output in survey.outputs().items():
        folder = Path(output.model_folder)
        if not output.is_starter and (folder / CARD).exists() and not folder.is_relative_to(survey.work.path):
            shutil.copytree(folder, work / "models" / output.model_id, dirs_exist_ok=True)
            settings[f"output:{field}"]["model_folder"] = f"{WORK_MARK}models/{output.model_id}"
    return settings


def _left_behind(survey: Survey, parent: str, names: list[str]) -> list[str]:
    at_top = Path(parent) == survey.work.path
    return [
        n
        for n in names
        if n.endswith(".lock")
        or n.startswith((".unfinished", "media-ids"))
        or (at_top and n in _RECOMPUTABLE)
    ]


def _without(document: Document, names: Iterable[str]) -> Document:
    dropped = set(names)
    return {name: value for name, value in document.items() if name not in dropped}


def _videos(videos: Table, outputs: list[F.OutputFields], target: str | None) -> Iterator[Document]:
    """Each without its scores. Sightings that people drew or edited stay, and hand that on when it is scored again."""
    scores = [name for fields in outputs for name in fields.video_schema()]
    for video in videos.find({}):
        kept = _without(video, [*_MADE_AGAIN, *scores])
        for fields in outputs:
            if (sightings := stored_sightings(video, fields)) and (
                theirs := made_by_people(sightings, frame_rate(video), target)
            ):
                kept[fields.sightings] = video[fields.sightings] | {"detections": theirs}
        yield kept


def _frames(videos: Table, outputs: list[F.OutputFields]) -> Iterator[Document]:
    """Those with a value in a user's field, or with a tag on a heatmap."""
    ours = {name for fields in outputs for name in fields.frame_schema()}
    users_own = set(videos.dataset.get_frame_field_schema()) - {*_BUILT_IN, "frame_number", *ours}
    wanted: list[Document] = [{name: {"$ne": None}} for name in sorted(users_own)]
    wanted += [{f"{fields.heatmap}.tags.0": {"$exists": True}} for fields in outputs]
    for frame in videos.frames.find({"$or": wanted}) if wanted else ():
        untagged = [fields for fields in outputs if not _is_tagged(frame, fields)]
        yield _without(
            frame, ["_dataset_id", *(name for one in untagged for name in (one.prob, one.heatmap, one.peak))]
        )


def _images(images: Table, outputs: list[F.OutputFields]) -> Iterator[Document]:
    """Whole, each that holds anything but our own output."""
    machine_only = _MACHINE_ONLY | {name for fields in outputs for name in fields.image_schema()}
    for image in images.find({}):
        by_people = any(value not in (None, []) for value in _without(image, machine_only).values())
        if by_people or any(_is_tagged(image, fields) for fields in outputs):
            shows_as_it_is = image.get(F.BROWSER_READY) and not image.get(F.SHOWN)
            yield _without(image, ["_dataset_id"] if shows_as_it_is else _MADE_AGAIN)


def _is_tagged(picture: Document, fields: F.OutputFields) -> bool:
    return bool((picture.get(fields.heatmap) or {}).get("tags"))


def _write_listing(
    survey: Survey, documents: Iterable[Document], draft: Path, kind: Listing, report: OnProgress
) -> int:
    count, work = 0, survey.work.path
    with (draft / f"{kind}.jsonl").open("w", encoding="utf-8") as lines:
        for document in counted(documents, report, f"Backing up the {kind}"):
            picture = Path(document.get("filepath", ""))
            if picture.is_relative_to(work) and picture.exists():
                copy = draft / WORK / picture.relative_to(work)
                if not copy.exists():  # negatives came with the work folder
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(picture, copy)
                document["filepath"] = WORK_MARK + picture.relative_to(work).as_posix()
            lines.write(json_util.dumps(moved(document, f"{work}/", WORK_MARK), ensure_ascii=False) + "\n")
            count += 1
    return count


def _schema(fields: Mapping[str, fo.Field], also_built_in: str) -> list[Document]:
    return [
        SampleFieldDocument.from_field(field).to_dict(extended=True)
        for name, field in fields.items()
        if name not in (*_BUILT_IN, also_built_in)
    ]
