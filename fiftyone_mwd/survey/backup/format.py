"""What a backup's folder holds."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bson import json_util
from pydantic import BaseModel, ValidationError

from fiftyone_mwd.errors import MwdError, faults_of, plural, some_of
from fiftyone_mwd.files import MEGABYTE, read_versioned_json, sha256_of
from fiftyone_mwd.survey.footage.ingesting import IngestResult
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.survey.store.listings import Listing
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.rounds import rounds_of
from fiftyone_mwd.survey.store.survey import Survey

BACKUP_FORMAT = 3
MANIFEST, WORK = "backup.json", "work"
WORK_MARK = "<work>/"
_LONGEST_LINE_BYTES = 64 * MEGABYTE
DATASET_DETAILS = ("description", "tags", "info", "classes", "default_classes")


class Manifest(BaseModel):
    """Each listing is a file with one JSON document a line. Format 1 has no `frames`,
    and none of the parts that have a default."""

    format_version: int
    name: str
    settings: dict[str, Any]
    fields: dict[Listing, list[Document]]
    samples: dict[Listing, int]
    details: dict[Listing, Document] = {}
    saved_views: dict[Listing, list[Document]] = {}
    checksums: dict[str, str] = {}
    """Of every other file, by its path in the backup."""


@dataclass(frozen=True)
class BackupResult:
    name: str
    folder: Path
    verdicts: int
    found: IngestResult | None = None
    """After a restore: what became of the footage."""
    damaged: list[Path] = field(default_factory=list)
    """After a restore: files that are missing or have changed. Of these, only listings were used."""
    lacking: list[Path] = field(default_factory=list)
    """Pictures and models that the survey names, but that were not there to back up."""

    def __str__(self) -> str:
        sentences = [f"{self.name}, with {plural(self.verdicts, 'verdict')}."]
        if self.found:
            sentences.append(str(self.found))
        if self.damaged:
            sentences.append(f"Missing or changed: {plural(len(self.damaged), 'file')} of the backup.")
        if self.lacking:
            sentences.append(f"It lacks what was no longer there: {some_of(map(str, self.lacking))}.")
        return " ".join(sentences)


def lacking_in(survey: Survey) -> list[Path]:
    """The pictures that people have worked on, and the models, that are not where the survey keeps them."""
    pictures = (image.path for image in survey.images.find(~Q.ORIGINALS & (Q.has(Image.verdict) | Q.NAMED)))
    models = [survey.work.round_model(one.number) for one in rounds_of(survey)]
    models += [Path(m.model_folder) for m in survey.models().values() if m.model_folder and not m.is_starter]
    return sorted({path for path in (*pictures, *models) if not path.exists()})


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise MwdError(f"{folder} is not a backup: it has no {MANIFEST}")
    try:
        manifest = Manifest.model_validate(read_versioned_json(path, kind="backup", latest=BACKUP_FORMAT))
    except ValidationError as error:
        raise MwdError(f"{path} is damaged ({faults_of(error)})") from None
    if "images" not in manifest.fields or manifest.fields.keys() != manifest.samples.keys():
        raise MwdError(
            f"{path} is damaged (its fields and samples must name the same parts, images among them)"
        )
    return manifest


def as_plain_json(value: Any) -> Any:
    """With dates and ids spelled as in the listings."""
    return json.loads(json_util.dumps(value))


def from_plain_json(value: Any) -> Any:
    return json_util.loads(json.dumps(value))


def checksum(path: Path) -> str:
    """A listing's is of its values, so that line endings and spacing do not count."""
    if path.suffix != ".jsonl":
        return sha256_of(path)
    digest = hashlib.sha256()
    for _, line in lines_of(path):
        digest.update(json.dumps(json.loads(line), sort_keys=True).encode())
    return digest.hexdigest()


def lines_of(listing: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank, with their numbers."""
    with listing.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE_BYTES + 1), b""), 1):
            if len(line) > _LONGEST_LINE_BYTES:
                raise MwdError(
                    f"{listing}, line {number}, is longer than the limit of {_LONGEST_LINE_BYTES // MEGABYTE} MB"
                )
            if line.strip():
                yield number, line
