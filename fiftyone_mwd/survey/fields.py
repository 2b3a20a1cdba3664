"""The names and types of the fields that we keep on datasets."""

import re
from dataclasses import dataclass
from typing import Any

import fiftyone as fo
from fiftyone.core.odm import create_field

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.table import add_fields

DEFAULT_FIELD = "mwd"

MEDIA_ID = "mwd_media_id"
STATUS = "mwd_status"
ERROR = "mwd_error"
PATHS = "mwd_paths"
REPLACED = "mwd_replaced"
RECORDING = "mwd_recording"
CAPTURED_AT = "mwd_captured_at"
UTC_OFFSET = "mwd_utc_offset"
CLOCK_KIND = "mwd_clock_kind"
LOCATION = "mwd_location"
HEADER_VERSION = "mwd_header_version"
EXTRA_TRACKS = "mwd_extra_tracks"
BROWSER_READY = "mwd_browser_ready"
SHOWN = "mwd_shown"
THUMBNAIL = "mwd_thumbnail"
CLOCK_RESET = "mwd_clock_reset"
ORIGIN = "mwd_origin"
SOURCE = "mwd_source"
SOURCE_NAME = "mwd_source_name"
SECONDS = "mwd_seconds"
FRAME_NUMBER = "mwd_frame_number"
VERDICT = "mwd_verdict"
HISTORY = "mwd_history"
REGIONS = "mwd_regions"
SPLIT = "mwd_split"
CANDIDATE = "mwd_candidate"
DETECTED = "mwd_detected"

REAL = {ORIGIN: {"$ne": "negative"}}
"""A filter: blurred negatives serve training only."""
ORIGINALS = {ORIGIN: {"$nin": ["frame", "negative"]}}
REVIEWED = {**REAL, f"{VERDICT}.label": {"$gt": ""}}

_SPAN = ("start_seconds", "end_seconds")

Schema = dict[str, tuple[type, dict[str, Any]]]


def _plain(kind: type, description: str, **options: Any) -> tuple[type, dict[str, Any]]:
    return kind, {"description": description, **options}


def _label(kind: type, description: str) -> tuple[type, dict[str, Any]]:
    return _plain(fo.EmbeddedDocumentField, description, embedded_doc_type=kind)


_FILE: Schema = {
    MEDIA_ID: _plain(fo.StringField, "Identifies the content, wherever the file lies"),
    SOURCE_NAME: _plain(fo.StringField, "The name of the file that it came from"),
    STATUS: _plain(fo.StringField, "done, partial or failed; none until it is scored"),
    ERROR: _plain(fo.StringField, "Why the file is partial or failed"),
    PATHS: _plain(fo.ListField, "Every path with this content", subfield=fo.StringField),
    REPLACED: _plain(fo.BooleanField, "Another file now lies at this path"),
    RECORDING: _plain(fo.StringField, "Shared by the chapters and frames of one recording"),
    CAPTURED_AT: _plain(fo.DateTimeField, "The camera's clock"),
    UTC_OFFSET: _plain(fo.FloatField, "Hours that the camera's clock is ahead of UTC, if the file says"),
    CLOCK_KIND: _plain(fo.StringField, "What that clock is: local, utc, local or utc, or only a date"),
    HEADER_VERSION: _plain(fo.IntField, "How much of the file's header has been read"),
    LOCATION: _label(fo.GeoLocation, "The position in the file"),
    BROWSER_READY: _plain(fo.BooleanField, "Whether browsers can show the original"),
    SHOWN: _plain(fo.StringField, "What the App shows in place of the original"),
}
VIDEO_SCHEMA: Schema = {
    **_FILE,
    EXTRA_TRACKS: _plain(fo.StringField, "What it holds besides picture and sound: telemetry, or other"),
    THUMBNAIL: _plain(fo.StringField, "The best frame under its heatmap"),
    CLOCK_RESET: _plain(fo.BooleanField, "The file's clock starts again part-way, so it cannot be sought in"),
}
IMAGE_SCHEMA: Schema = {
    **_FILE,
    ORIGIN: _plain(fo.StringField, "still, frame or negative"),
    SOURCE: _plain(fo.StringField, "The media id that it came from"),
    SECONDS: _plain(fo.FloatField, "Time since the video's first frame"),
    FRAME_NUMBER: _plain(fo.IntField, "The frame in the App's player"),
    VERDICT: _label(fo.Classification, "A person's answer: present, empty or unusable"),
    HISTORY: _plain(fo.ListField, "Every change of the verdict", subfield=fo.DictField),
    REGIONS: _label(fo.Polylines, "Where the animals are, or on a negative were"),
    SPLIT: _plain(fo.StringField, "Its part in the last round of training"),
    CANDIDATE: _plain(fo.BooleanField, "Pulled from its video because its answer would teach much"),
}


@dataclass(frozen=True)
class OutputFields:
    """The fields that hold one model's output."""

    prefix: str = DEFAULT_FIELD

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.prefix):
            raise MwdError(
                f"field={self.prefix!r} must start with a letter, and hold only letters, digits and _"
            )

    @property
    def prob(self) -> str:
        return f"{self.prefix}_prob"

    @property
    def heatmap(self) -> str:
        return f"{self.prefix}_heatmap"

    @property
    def peak(self) -> str:
        return f"{self.prefix}_peak"

    @property
    def sightings(self) -> str:
        return f"{self.prefix}_sightings"

    @property
    def best(self) -> str:
        return f"{self.prefix}_best"

    @property
    def outcome(self) -> str:
        return f"{self.prefix}_outcome"

    @property
    def run(self) -> str:
        return f"{self.prefix}_run"

    @property
    def sighting_rule(self) -> str:
        return f"{self.prefix}_sighting_rule"

    @property
    def histogram(self) -> str:
        return f"{self.prefix}_histogram"

    @property
    def instructive(self) -> str:
        return f"{self.prefix}_instructive"

    @property
    def prediction(self) -> str:
        return f"{self.prefix}_prediction"

    def frame_schema(self) -> Schema:
        return {**self._picture_schema(), SECONDS: IMAGE_SCHEMA[SECONDS]}

    def video_schema(self) -> Schema:
        return {
            self.prob: _plain(fo.FloatField, "The highest probability of any scored frame"),
            self.sightings: _label(fo.TemporalDetections, "Runs of frames above the threshold"),
            # A query over all frames of a season takes many seconds, so each video sums up its own.
            self.histogram: _plain(fo.ListField, "Frames in each 0.01 of probability", subfield=fo.IntField),
            self.instructive: _plain(fo.ListField, "The frames most worth reviewing", subfield=fo.DictField),
            self.sighting_rule: _plain(fo.StringField, "The threshold and gap that the sightings follow"),
            **self._run_schema(),
        }

    def image_schema(self) -> Schema:
        return {
            **self._picture_schema(),
            self.best: _plain(fo.BooleanField, "The best frame of a sighting, or of a video without one"),
            self.outcome: _plain(fo.StringField, "TP, FP, FN or TN, from the verdict and the score"),
            **self._run_schema(),
        }

    def prediction_schema(self) -> Schema:
        return {
            self.prediction: _label(
                fo.Classification, "The model's call on a reviewed picture, when last evaluated"
            )
        }

    def _picture_schema(self) -> Schema:
        return {
            self.prob: _plain(fo.FloatField, "The probability of an animal"),
            self.heatmap: _label(fo.Heatmap, "Where the model saw it"),
            self.peak: _plain(fo.ListField, "The heatmap's peak: x and y in 0..1", subfield=fo.FloatField),
        }

    def _run_schema(self) -> Schema:
        return {self.run: _plain(fo.StringField, "The model, precision and stride that scored it")}


def declare(dataset: fo.Dataset, schema: Schema, *, frames: bool = False) -> list[str]:
    """Adds the fields that are missing, and names them. A user's field of another type is refused."""
    existing = dataset.get_frame_field_schema() if frames else dataset.get_field_schema()
    for name, (kind, options) in schema.items():
        field = existing.get(name)
        label = options.get("embedded_doc_type")
        if field is not None and not (
            isinstance(field, kind) and getattr(field, "document_type", None) is label
        ):
            raise MwdError(
                f"{dataset.name} has a field {name} of another type. Rename it, or pass another field=."
            )
    missing = [name for name in schema if name not in existing]
    _add_fields(dataset, {name: schema[name] for name in missing}, frames=frames)
    return missing


def _add_fields(dataset: fo.Dataset, schema: Schema, *, frames: bool = False) -> None:
    fields = {
        path: create_field(path.rpartition(".")[2], kind, **options)
        for path, (kind, options) in schema.items()
    }
    add_fields(dataset, fields, frames=frames)


def declare_verdict_attributes(images: fo.Dataset) -> None:
    kinds = (
        dict.fromkeys(("by", "via", "scope"), fo.StringField)
        | dict.fromkeys(_SPAN, fo.FloatField)
        | {"at": fo.DateTimeField}
    )
    _add_fields(images, {f"{VERDICT}.{name}": (kind, {}) for name, kind in kinds.items()})
    images.create_index(f"{VERDICT}.label")


def declare_sighting_attributes(videos: fo.Dataset, fields: OutputFields) -> None:
    _add_fields(
        videos,
        {f"{fields.sightings}.detections.{name}": (fo.FloatField, {}) for name in (*_SPAN, "best_seconds")},
    )
