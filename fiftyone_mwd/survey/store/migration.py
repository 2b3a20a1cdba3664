"""Bringing a survey of format 1 to format 2.

Each step changes a document at once or not at all, and leaves alone one that it has changed. So a migration
that is killed is simply run again, and so is one on a clone, a merge or a restored backup.
"""

import getpass
import os
from collections import defaultdict

import numpy as np
from fiftyone.core.utils import iter_batches
from filelock import FileLock
from pymongo import UpdateMany

from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import CLASS, PEOPLES_WORK, packed
from fiftyone_mwd.survey.store.columns import Document, columns_of, declare, now
from fiftyone_mwd.survey.store.datasets import FORMAT_KEY, SURVEY_FORMAT, lock_file, stamp_format
from fiftyone_mwd.survey.store.labels import Negative
from fiftyone_mwd.survey.store.records import IdentityFields, Image
from fiftyone_mwd.survey.store.schema import declare_files, declare_identity
from fiftyone_mwd.survey.store.scores import ScoreFields, Scores
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.video_table import VideoTable, frame_durations

_VERDICT, _NEGATIVE = Image.verdict.name, Image.negative.name
_SAMPLES_PER_WRITE = 500


def migrate(survey: Survey, report: OnProgress = silent) -> None:
    """Needs neither the footage nor the work folder."""
    images = survey.images.dataset
    with FileLock(lock_file(images, "migration")):
        for table in survey.tables:
            if table.dataset.info.get(FORMAT_KEY, SURVEY_FORMAT) != SURVEY_FORMAT:
                table.dataset.reload()  # another process may have migrated it meanwhile
            stamp_format(table.dataset)  # first, so that an older release no longer writes to it
        declare_files(survey, again=True)  # a killed migration may have left fields without their indexes
        if any(images.has_field(column.name) for column in columns_of(IdentityFields)):
            declare_identity(survey)
        _migrate_peoples_work(survey, report)
        _migrate_negatives(survey)
        for fields in survey.declared_score_fields() if survey.videos.exists else ():
            _migrate_scores(survey.videos, fields, report)
        survey.videos.join_chapters()
        survey.settings.set(FORMAT_KEY, SURVEY_FORMAT)


def _migrate_peoples_work(survey: Survey, report: OnProgress) -> None:
    ids = survey.images.ids(Q.any_of(map(Q.has, PEOPLES_WORK)))
    shown = counted(ids, report, "Upgrading the survey", unit="pictures")
    for some in iter_batches(shown, _SAMPLES_PER_WRITE):
        images = survey.images.plus(*PEOPLES_WORK).with_ids(some)
        for image in images:
            if any("values" not in entry for entry in image.history):
                image.history = _verdict_changes(image)
            if image.label:
                image.verdict = _with_by_is_given(image.verdict)
            if image.identity_history:
                image.identity_history = [
                    {"summary": "a change of names"} | one for one in image.identity_history
                ]
            if image.animals:
                image.stored_animals = image.animals
        survey.images.save(images, durably=True)


def _verdict_changes(image: Image) -> list[Document]:
    """An entry of format 1 has only the verdict that it replaced. The next one, or the sample, has its own."""
    following, changes = packed(image.verdict), []
    for entry in reversed(image.history):
        if "values" not in entry:
            is_known = not entry.get("undone_at") and following and following.get("at") == entry["at"]
            own = following if is_known else {name: entry.get(name) for name in ("label", "by", "at", "via")}
            entry = entry | {
                "summary": "a verdict" if entry.get("label") else "the withdrawal of a verdict",
                "values": {_VERDICT: _packed_verdict(own) if entry.get("label") else None},
                "previous": {_VERDICT: entry.get("previous") and _packed_verdict(entry["previous"])},
            }
        if not entry.get("undone_at"):
            following = entry["previous"].get(_VERDICT, following)
        changes.append(entry)
    return changes[::-1]


def _packed_verdict(verdict: Document) -> Document:
    return _with_by_is_given(verdict) | {CLASS: "Classification"}


def _with_by_is_given(verdict: Document) -> Document:
    """Format 1 did not note this. A name that could be some computer's login is taken for one."""
    by = verdict.get("by") or ""
    unlike_a_login = by != getpass.getuser() and (by != by.lower() or " " in by)
    return {"by_is_given": unlike_a_login or by == os.environ.get("MWD_REVIEWER")} | verdict


def _migrate_negatives(survey: Survey) -> None:
    """A picture now records its negative, and with it who accepted that."""
    images = survey.images.plus(*PEOPLES_WORK)
    for sample in list(images.find(Q.NEGATIVES)):
        holders = list(images.find(Q.equal(Image.media_id, sample.source)))
        if not holders:
            continue
        if not any(holder.negative for holder in holders):
            source = max(holders, key=_likeness_to_a_source)
            _record_negative(source, sample)
            images.save([source], durably=True)
        if sample.history:
            sample.history = []
            images.save([sample])


def _likeness_to_a_source(image: Image) -> tuple[bool, ...]:
    """Its regions are not parsed, as a person may have drawn anything there."""
    return image.label == "present", bool(image.stored(Image.regions.name)), image.scope == "frame"


def _record_negative(source: Image, sample: Image) -> None:
    def state(verdict: Document | None) -> Negative:
        acceptance = {f"accepted_{n}": verdict.get(n) for n in ("by", "at", "via")} if verdict else {}
        if verdict and verdict.get("label") == "empty":
            acceptance["accepted_at"] = acceptance["accepted_at"] or now()
        own = {"sample_id": str(sample.id), "media_id": sample.media_id, "outlines": sample.regions}
        return Negative.model_validate(own | {"size": sample.size} | acceptance)

    source.negative = state(sample.verdict)
    changes = [
        entry
        | {"summary": "a blurred negative", "label": source.label}
        | {
            side: {_NEGATIVE: packed(state(entry[side][_VERDICT]).model_dump())}
            for side in ("values", "previous")
        }
        for entry in sample.history
    ]
    source.history = sorted([*source.history, *changes], key=lambda entry: entry["at"])


def _migrate_scores(videos: VideoTable, fields: ScoreFields, report: OnProgress) -> None:
    if not videos.dataset.has_frame_field(fields.prob):
        return
    declare(videos.dataset, fields.schema([Scores.duration]), frames=True)
    scored = list(videos.plus(fields.instructive).find(Q.has(fields.prob)))
    for video in counted(scored, report, "Upgrading the survey", unit="videos"):
        where = {"_sample_id": video.id}
        if videos.frames.find_one(where | {fields.prob: {"$ne": None}, fields.duration: None}, ["_id"]):
            frames, numbers = videos.scored_frames(video.id, fields), defaultdict(list)
            times = np.array([frame.seconds for frame in frames])
            end = video.duration if video.status == "done" else 0
            for frame, duration in zip(frames, frame_durations(times, end), strict=True):
                numbers[duration].append(frame.number)
            videos.frames.bulk_write(
                [
                    UpdateMany(where | {"frame_number": {"$in": some}}, {"$set": {fields.duration: duration}})
                    for duration, some in numbers.items()
                ]
            )
        if instructive := video.stored(fields.instructive):
            renamed = [
                {"disagreement" if k == "odds" else k: v for k, v in one.items()} for one in instructive
            ]
            video.put(fields.instructive, renamed)
            videos.save([video])
