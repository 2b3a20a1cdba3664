"""Taking up a cloned or merged dataset, which has our fields but none of a survey's records."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import Output, RunKey, threshold_and_gap
from fiftyone_mwd.survey.table import Document, add_fields
from fiftyone_mwd.survey.work_folder import moved

if TYPE_CHECKING:
    from fiftyone_mwd.survey.survey import Survey

_RUN_KEY = re.compile(r"^[0-9a-f]{12}/\w+(/every=\d+)?$")
_UNKNOWN_THRESHOLD = 0.25


def inherit(survey: "Survey", others: Sequence["Survey"]) -> None:
    """From the surveys that it came from come the settings, and what people said of the videos."""
    with survey.work.briefly("inheriting"):
        for field in survey.lacks_outputs:
            fields = F.OutputFields(field)
            scored = [
                sample
                for table in survey.tables
                for sample in table.find(
                    {fields.run: _RUN_KEY},
                    F.MEDIA_ID,
                    F.THUMBNAIL,
                    fields.run,
                    fields.sighting_rule,
                    f"{fields.heatmap}._id",
                )
            ]
            counts = Counter(RunKey.parse(sample[fields.run]).model_id for sample in scored)
            origins = [other for other in others if _came_from(other, scored, fields)]
            known = {
                key: one
                for other in reversed(origins)
                for key, one in other.remembered_outputs(field).items()
            }
            rules = {
                s[fields.run][:12]: s[fields.sighting_rule] for s in scored if s.get(fields.sighting_rule)
            }
            for origin in origins:
                _take_over(survey, origin)
            in_use = {origin.require_output(field).model_id for origin in origins}
            for key in sorted(counts, key=lambda key: (key in in_use, counts[key])):  # the last stays current
                survey.set_output(
                    field, _own(survey, known[key]) if key in known else _unknown(key, rules.get(key))
                )


def _came_from(other: "Survey", samples: Sequence[Document], fields: F.OutputFields) -> bool:
    """Other surveys may hold the same footage. But a copy's thumbnails and heatmaps are those of its origin."""
    if other.output(fields.prefix) is None:
        return False
    work, heatmaps = (
        other.recorded_work.path,
        [s[fields.heatmap]["_id"] for s in samples if s.get(fields.heatmap)],
    )
    has_thumbnail = any(Path(sample.get(F.THUMBNAIL) or "").is_relative_to(work) for sample in samples)
    return has_thumbnail or any(other.images.having(f"{fields.heatmap}._id", heatmaps, "_id"))


def _take_over(survey: "Survey", origin: "Survey") -> None:
    for key in origin.store.list_keys():
        if (key in ("target", "deployments") or key.startswith("unconfirmed:")) and not survey.store.has(key):
            survey.store.set(key, origin.store.get(key))
    if survey.videos is None:
        return

    def copied(path: str) -> str:
        own = moved(path, f"{origin.recorded_work.path}{os.sep}", f"{survey.work.path}{os.sep}")
        if own != path and Path(path).exists():
            Path(own).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, own)
        return own

    videos = list(survey.videos.find({F.THUMBNAIL: {"$ne": None}}, F.THUMBNAIL))
    survey.videos.update({video["_id"]: {F.THUMBNAIL: copied(video[F.THUMBNAIL])} for video in videos})
    present = set(survey.images.samples.distinct(F.SOURCE))
    sources = set(survey.videos.samples.distinct(F.MEDIA_ID)) - present
    frames = list(origin.images.having(F.SOURCE, filter(None, sources)))
    for frame in frames:
        frame["filepath"] = copied(frame["filepath"])
        del frame["_dataset_id"]
    if frames:
        add_fields(survey.images.dataset, origin.images.dataset.get_field_schema())
        survey.images.insert(frames)


def _own(survey: "Survey", output: Output) -> Output:
    with suppress(MwdError):  # its folder may be gone
        if not output.is_starter:
            return output.model_copy(
                update={"model_folder": str(survey.work.own_copy(output.load_model()).folder)}
            )
    return output


def _unknown(model_id: str, sighting_rule: str | None) -> Output:
    threshold = threshold_and_gap(sighting_rule)[0] if sighting_rule else _UNKNOWN_THRESHOLD
    return Output(
        model_id=model_id, model_name=f"an unknown model ({model_id})", model_folder="", threshold=threshold
    )
