"""Taking up a cloned or merged dataset, which has our fields but none of a survey's records."""

import os
import re
import shutil
from collections import ChainMap, Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import FORMAT_KEY
from fiftyone_mwd.survey.store.internals import add_fields
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.work_folder import moved

_RUN_KEY = re.compile(r"^[0-9a-f]{12}/\w+(/every=\d+)?(/pass=[a-z ]+)?$")
_UNKNOWN_THRESHOLD = 0.25


def inherit(survey: Survey, fields: ScoreFields, others: Sequence[Survey]) -> None:
    """From the surveys that it came from come the settings, and what people said of the videos."""
    scored = list(survey.files(Q.equal(fields.run, _RUN_KEY), Video.thumbnail, fields, fields.heatmap_id))
    outputs = (file.scores(fields) for file in scored)
    runs = [(scores.run.model_id, scores.sighting_rule) for scores in outputs if scores.run]
    counts, thresholds = Counter(key for key, _ in runs), {key: rule.threshold for key, rule in runs if rule}
    origins = [other for other in others if _came_from(other, scored, fields)]
    known = ChainMap(*(origin.remembered_models(fields.prefix) for origin in origins))
    for origin in origins:
        _take_over(survey, origin)
    in_use = {origin.require_model(fields.prefix).model_id for origin in origins}
    for key in sorted(counts, key=lambda key: (key in in_use, counts[key])):  # the last stays active
        threshold = thresholds.get(key, _UNKNOWN_THRESHOLD)
        name = f"an unknown model ({key})"
        model = ActiveModel(model_id=key, model_name=name, model_folder="", threshold=threshold)
        survey.activate(fields.prefix, _with_own_folder(survey, known[key]) if key in known else model)


def _came_from(other: Survey, files: Sequence[File], fields: ScoreFields) -> bool:
    """Other surveys may hold the same footage. But a copy's thumbnails and heatmaps are those of its origin."""
    if other.model(fields.prefix) is None:
        return False
    work = other.recorded_work.path
    heatmaps = [label["_id"] for file in files if (label := file.stored(fields.heatmap))]
    has_thumbnail = any(Path(Video.thumbnail.__get__(file) or "").is_relative_to(work) for file in files)
    return has_thumbnail or any(other.images.only().having(fields.heatmap_id, heatmaps))


def _take_over(survey: Survey, origin: Survey) -> None:
    for key in origin.settings.list_keys():
        if key.startswith(("target", "species", "deployments", "unconfirmed:")) and not survey.settings.has(
            key
        ):
            survey.settings.set(key, origin.settings.get(key))

    def copied(path: str) -> str:
        own = moved(path, f"{origin.recorded_work.path}{os.sep}", f"{survey.work.path}{os.sep}")
        if own != path and Path(path).exists():
            Path(own).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, own)
        return own

    videos = list(survey.videos.find())
    for video in videos:
        video.thumbnail = video.thumbnail and copied(video.thumbnail)
    survey.videos.save(videos)
    sources = {video.media_id for video in videos} - {"", *survey.images.distinct(Image.source)}
    whole = origin.images.samples.find(Q.among(Image.source, sources).where, {"_dataset_id": 0})
    if frames := [Image(frame | {"filepath": copied(frame["filepath"])}) for frame in whole]:
        survey.settings.delete(FORMAT_KEY)  # they may be older, and are migrated even if this is killed
        add_fields(survey.images.dataset, origin.images.dataset.get_field_schema())
        survey.images.insert(frames)


def _with_own_folder(survey: Survey, model: ActiveModel) -> ActiveModel:
    with suppress(MwdError):  # its folder may be gone
        if not model.is_starter:
            return model.model_copy(update={"model_folder": str(survey.work.own_copy(model.load()).folder)})
    return model
