"""The fields of the images dataset that are about individuals."""

import hashlib
import json

import fiftyone as fo
from fiftyone.core.odm.dataset import ActiveFields

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document

# People's work. No match run writes these.
INDIVIDUAL = "mwd_individual"
NOT_SAME = "mwd_not_same"
REGION = "mwd_animal_region"
DIRECTION = "mwd_animal_direction"
SEEN_ON = "mwd_seen_on"
ENCOUNTER = "mwd_encounter"
HISTORY = "mwd_identity_history"

# A match run's.
MATCHES = "mwd_matches"
RATIO = "mwd_match_ratio"
DECISION = "mwd_match_decision"
GROUP = "mwd_match_group"
RUN = "mwd_match_run"
SHARPEST = "mwd_sharpest"

SUGGESTIONS = (MATCHES, RATIO, DECISION, GROUP, RUN)
NAMED = {**F.REAL, INDIVIDUAL: {"$gt": ""}}
UNNAMED = {**F.REAL, INDIVIDUAL: {"$in": [None, ""]}}

_SCHEMA: F.Schema = {
    name: (kind, {"description": description, **options})
    for name, kind, description, options in (
        (INDIVIDUAL, fo.StringField, "The name that a person confirmed", {}),
        (NOT_SAME, fo.ListField, "Media ids of photos said to show another animal", {"subfield": fo.StringField}),
        (REGION, fo.ListField, "A person's box: x, y, width, height in 0..1", {"subfield": fo.FloatField}),
        (DIRECTION, fo.FloatField, "Where a person says the head points, in degrees clockwise from up", {}),
        (SEEN_ON, fo.DateField, "The catalogue's date, which outranks the camera's", {}),
        (ENCOUNTER, fo.StringField, "The catalogue's group", {}),
        (HISTORY, fo.ListField, "Every change of the name, region or direction", {"subfield": fo.DictField}),
        (MATCHES, fo.EmbeddedDocumentField, "Candidates, best first", {"embedded_doc_type": fo.Classifications}),
        (RATIO, fo.FloatField, "The second-best individual against the best; lower is surer", {}),
        (DECISION, fo.StringField, "The matcher's answer: match, new or unsure", {}),
        (GROUP, fo.IntField, "Shared by photos that seem to show one animal", {}),
        (RUN, fo.StringField, "Stands for the method and the catalogue that it was matched with", {}),
        (SHARPEST, fo.BooleanField, "The sharpest frame of a sighting", {}),
    )
}  # fmt: skip


def declare(survey: Survey) -> None:
    images = survey.images.dataset
    with survey.work.briefly("identity-fields"):
        images.reload()
        if MATCHES in F.declare(images, _SCHEMA):
            images.add_sample_field(f"{MATCHES}.classifications.score", fo.FloatField)
            images.create_index(INDIVIDUAL)
            _show_names(images)


def encounter_of(sample: Document) -> str | None:
    """The catalogue's group, or else a frame's recording."""
    recording = sample.get(F.RECORDING)
    return sample.get(ENCOUNTER) or (recording if recording != sample.get(F.MEDIA_ID) else None)


def location_of(sample: Document) -> str:
    """A person's region and direction, as text to compare."""
    return str((sample.get(REGION) or None, sample.get(DIRECTION)))


def catalogue_key(survey: Survey) -> str:
    """Changes when an individual comes or goes, but not with each photo."""
    return hashlib.sha256(json.dumps(names_in(survey)).encode()).hexdigest()[:12]


def names_in(survey: Survey) -> list[str]:
    return sorted(survey.images.samples.distinct(INDIVIDUAL, NAMED))


def names_by_photo(survey: Survey) -> dict[str, str]:
    """By media id."""
    named = survey.images.find({**NAMED, F.MEDIA_ID: {"$ne": None}}, F.MEDIA_ID, INDIVIDUAL)
    return {sample[F.MEDIA_ID]: sample[INDIVIDUAL] for sample in named}


def candidates_of(sample: Document) -> list[Document]:
    return (sample.get(MATCHES) or {}).get("classifications") or []


def _show_names(images: fo.Dataset) -> None:
    """On a tile, five candidates would look like five names."""
    active = images.app_config.active_fields or fo.DatasetAppConfig.default_active_fields(images)
    shown = [path for path in active.paths if path not in (MATCHES, INDIVIDUAL)]
    paths = [*shown, MATCHES if active.exclude else INDIVIDUAL]
    images.app_config.active_fields = ActiveFields(paths=paths, exclude=active.exclude)
    images.save()
