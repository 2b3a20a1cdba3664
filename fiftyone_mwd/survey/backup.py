"""The verbs `backup` and `restore`: all human work and models, as plain files."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import json_util
from fiftyone.core.odm.dataset import SampleFieldDocument
from fiftyone.core.utils import iter_batches
from pydantic import BaseModel, ValidationError

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.model.folder import require_vacant
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.database import prepare_database
from fiftyone_mwd.survey.display import configure_app, declare_output
from fiftyone_mwd.survey.identity_fields import SUGGESTIONS
from fiftyone_mwd.survey.ingesting import IngestResult, add_files, find_footage
from fiftyone_mwd.survey.survey import IMAGES_SUFFIX, Folder, Samples, Survey
from fiftyone_mwd.survey.table import Document, Table, add_fields
from fiftyone_mwd.survey.tags import collect_survey_tags

FORMAT_VERSION = 1
_MANIFEST, _WORK = "backup.json", "work"
_WORK_MARK = "<work>/"
_RECOMPUTABLE = {"cache", "frames", "notices", "previews", "proxies", "thumbnails"}
_LOCAL_SETTINGS = ("partner", "work_dir", "review:")
_MACHINE_ONLY = {
    "_id",
    "_rand",
    "_dataset_id",
    "_media_type",
    "filepath",
    "metadata",
    "created_at",
    "last_modified_at",
}
_MACHINE_ONLY |= {*F.IMAGE_SCHEMA, *SUGGESTIONS} - {F.VERDICT, F.HISTORY, F.REGIONS}
_MADE_AGAIN = (F.SHOWN, F.THUMBNAIL, F.BROWSER_READY, F.STATUS, F.ERROR, "_dataset_id")


class Manifest(BaseModel):
    format_version: int
    name: str
    settings: dict[str, Any]
    fields: dict[str, list[dict[str, Any]]]
    """For `videos`, if there are any, and `images`; each has a file of samples, one JSON document a line."""
    samples: dict[str, int]


@dataclass(frozen=True)
class BackupResult:
    name: str
    folder: Path
    verdicts: int
    found: IngestResult | None = None
    """After a restore: what became of the footage."""

    def __str__(self) -> str:
        return f"{self.name}, with {plural(self.verdicts, 'verdict')}. {self.found or ''}".strip()


def backup(samples: Samples, out: Folder, *, progress: OnProgress = silent) -> BackupResult:
    """Writes the survey's verdicts, names, regions, users' fields, rounds and models to a new folder. No footage."""
    survey, folder = Survey.of(samples), Path(out).expanduser().absolute()
    require_vacant(folder)
    if folder.resolve().is_relative_to(survey.work.path):
        raise MwdError("A backup must lie outside the survey's work folder")
    collect_survey_tags(survey)
    outputs = [F.OutputFields(field) for field in survey.outputs()]
    with written_whole(folder) as draft:
        shutil.copytree(
            survey.work.path, draft / _WORK, ignore=lambda parent, names: _left_behind(survey, parent, names)
        )
        tables = {"videos": survey.videos, "images": survey.images}
        counts = {
            kind: _write_samples(survey, _worth_keeping(table, outputs), draft, kind, progress)
            for kind, table in tables.items()
            if table
        }
        settings = {
            key: survey.store.get(key)
            for key in survey.store.list_keys()
            if not key.startswith(_LOCAL_SETTINGS)
        }
        for field, output in survey.outputs().items():
            if not output.is_starter and not Path(output.model_folder).is_relative_to(survey.work.path):
                shutil.copytree(
                    output.load_model().folder, draft / _WORK / "models" / output.model_id, dirs_exist_ok=True
                )
                settings[f"output:{field}"]["model_folder"] = f"{_WORK_MARK}models/{output.model_id}"
        schemas = {kind: _schema(table.dataset) for kind, table in tables.items() if table}
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            name=survey.name,
            settings=_moved(settings, f"{survey.work.path}/", _WORK_MARK),
            fields=schemas,
            samples=counts,
        )
        (draft / _MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return BackupResult(survey.name, folder, survey.images.count(F.REVIEWED))


def restore(
    folder: Folder,
    *,
    footage: Folder | None = None,
    name: str | None = None,
    work_dir: Folder | None = None,
    progress: OnProgress = silent,
) -> BackupResult:
    """Makes a new survey from a backup, and finds its files under `footage`. Scoring then brings the scores back."""
    source = Path(folder).expanduser().absolute()
    manifest, found = _read_manifest(source), None if footage is None else find_footage(footage, progress)
    name = name or manifest.name
    prepare_database(progress)
    for taken in filter(fo.dataset_exists, (name, name + IMAGES_SUFFIX)):
        raise MwdError(f"There is a dataset named {taken} already. Restore under another name, with --name.")
    try:
        survey = Survey.named(
            name, work_dir=work_dir, media_type="video" if "videos" in manifest.fields else "image"
        )
        shutil.copytree(source / _WORK, survey.work.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for key, value in _moved(manifest.settings, _WORK_MARK, f"{survey.work.path}/").items():
            survey.store.set(key, value)
        for field in survey.outputs():
            declare_output(survey, F.OutputFields(field))
        for kind, table in {"videos": survey.videos, "images": survey.images}.items():
            if table:
                _read_samples(
                    survey,
                    table,
                    source / f"{kind}.jsonl",
                    manifest.fields[kind],
                    manifest.samples[kind],
                    progress,
                )
    except BaseException:
        for made in filter(fo.dataset_exists, (name, name + IMAGES_SUFFIX)):
            fo.delete_dataset(made)
        raise
    relinked = add_files(survey, *found, progress) if found else None
    configure_app(survey)
    return BackupResult(name, source, survey.images.count(F.REVIEWED), relinked)


def _left_behind(survey: Survey, parent: str, names: list[str]) -> list[str]:
    at_top = Path(parent) == survey.work.path
    return [
        n
        for n in names
        if n.endswith(".lock")
        or n.startswith((".unfinished", "media-ids"))
        or (at_top and n in _RECOMPUTABLE)
    ]


def _worth_keeping(table: Table, outputs: list[F.OutputFields]) -> Iterator[Document]:
    """Every video without its scores, and whole each image that holds anything but our own output."""
    if table.dataset.media_type == "video":
        dropped = {*_MADE_AGAIN, *(name for fields in outputs for name in fields.video_schema())}
        yield from (
            {name: value for name, value in video.items() if name not in dropped} for video in table.find({})
        )
        return
    machine_only = _MACHINE_ONLY | {name for fields in outputs for name in fields.image_schema()}
    for image in table.find({}):
        tagged = any((image.get(fields.heatmap) or {}).get("tags") for fields in outputs)
        if tagged or any(
            value not in (None, []) for name, value in image.items() if name not in machine_only
        ):
            dropped = (
                {"_dataset_id"} if image.get(F.BROWSER_READY) and not image.get(F.SHOWN) else set(_MADE_AGAIN)
            )
            yield {name: value for name, value in image.items() if name not in dropped}


def _write_samples(
    survey: Survey, samples: Iterable[Document], draft: Path, kind: str, report: OnProgress
) -> int:
    count = 0
    with (draft / f"{kind}.jsonl").open("w", encoding="utf-8") as lines:
        for sample in counted(samples, report, f"Backing up the {kind}"):
            picture = Path(sample["filepath"])
            if picture.is_relative_to(survey.work.path) and picture.exists():
                copy = draft / _WORK / picture.relative_to(survey.work.path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(picture, copy)
                sample["filepath"] = _WORK_MARK + picture.relative_to(survey.work.path).as_posix()
            lines.write(
                json_util.dumps(_moved(sample, f"{survey.work.path}/", _WORK_MARK), ensure_ascii=False) + "\n"
            )
            count += 1
    return count


def _read_samples(
    survey: Survey, table: Table, listing: Path, schema: list[Document], expected: int, report: OnProgress
) -> None:
    fields = [SampleFieldDocument.from_dict(field).to_field() for field in schema]
    add_fields(table.dataset, {field.name: field for field in fields})
    try:
        with listing.open(encoding="utf-8-sig") as lines:
            samples = counted(
                (json_util.loads(line) for line in lines if line.strip()),
                report,
                "Restoring",
                total=expected,
                unit="samples",
            )
            for batch in iter_batches(samples, 500):
                table.insert([_moved(sample, _WORK_MARK, f"{survey.work.path}/") for sample in batch])
    except ValueError as error:
        raise MwdError(f"{listing} is damaged ({error})") from None
    if table.count({}) != expected:
        raise MwdError(
            f"{listing} holds {table.count({}):,} of its {expected:,} samples. Copy the backup again."
        )


def _schema(dataset: fo.Dataset) -> list[Document]:
    built_in = {"id", "filepath", "tags", "metadata", "created_at", "last_modified_at"}
    fields = (field for name, field in dataset.get_field_schema().items() if name not in built_in)
    return [SampleFieldDocument.from_field(field).to_dict(extended=True) for field in fields]


def _read_manifest(folder: Path) -> Manifest:
    if not (folder / _MANIFEST).is_file():
        raise MwdError(f"{folder} is not a backup: it has no {_MANIFEST}")
    try:
        manifest = Manifest.model_validate_json((folder / _MANIFEST).read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise MwdError(f"{folder / _MANIFEST} is damaged: {error}") from None
    if manifest.format_version > FORMAT_VERSION:
        raise MwdError(
            f"{folder} has backup format {manifest.format_version}. Upgrade fiftyone-mwd to open it."
        )
    return manifest


def _moved(value: Any, old: str, new: str) -> Any:
    """With every path under `old` moved under `new`."""
    if isinstance(value, dict):
        return {key: _moved(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_moved(item, old, new) for item in value]
    return new + value.removeprefix(old) if isinstance(value, str) and value.startswith(old) else value
