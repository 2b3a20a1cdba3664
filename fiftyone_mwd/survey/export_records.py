"""A dataset or view as the plain records that exports are written from."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.records import Answer, Footage, Frame, Run, Scorer, Season
from fiftyone_mwd.media.info import Capture
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.export_scope import ORIGINALS, FileInView, Parts
from fiftyone_mwd.survey.identity_fields import INDIVIDUAL
from fiftyone_mwd.survey.negatives import outlines_in
from fiftyone_mwd.survey.outcomes import label_of, scope_of
from fiftyone_mwd.survey.outputs import RunKey, threshold_and_gap
from fiftyone_mwd.survey.rounds import comparable_rounds, kept_scores, rounds_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table, heatmap_array

_FILES_AT_ONCE = 200


class SeasonReader:
    """Holds the paths and the verdicts. Scores are read file by file."""

    def __init__(
        self, survey: Survey, files: Sequence[FileInView], fields: F.OutputFields, root: Path | None
    ) -> None:
        self._survey, self._files, self._fields = survey, files, fields
        originals = [
            s for table in survey.tables for s in table.find(ORIGINALS, "filepath", F.PATHS, F.MEDIA_ID)
        ]
        self.paths = [Path(path) for sample in originals for path in _paths_of(sample)]
        # From the whole survey, so that a file has the same name in every view.
        self.root = root or Path(os.path.commonpath({path.parent for path in self.paths}))
        self._sharing = Counter(file.path.casefold() for file in self._files)
        self._answers, self._scorers = _answers(survey), _scorers(survey, fields)
        known = {sample.get(F.MEDIA_ID) or str(sample["_id"]) for sample in originals}
        self.answers_without_file = sum(len(self._answers[source]) for source in self._answers.keys() - known)
        self.runs: set[str] = set()
        """The run keys of the files read so far."""

    def season(self, report: OnProgress) -> Season:
        return Season(
            self._survey.name,
            self.root,
            lambda: counted(self._footage(), report, "Exporting", total=len(self._files)),
        )

    def _footage(self) -> Iterator[Footage]:
        fields = self._fields
        outputs = (fields.prob, fields.peak, fields.run, fields.sightings, fields.sighting_rule)
        for some in iter_batches(self._files, _FILES_AT_ONCE):
            samples = {
                sample["_id"]: (table, sample)
                for table in self._survey.tables
                for sample in table.with_ids(
                    [f.sample_id for f in some], *frames.VIDEO_FACTS, F.PATHS, *outputs
                )
            }
            yield from (self._record(*samples[f.sample_id], f.parts) for f in some if f.sample_id in samples)

    def _record(self, table: Table, sample: Document, parts: Parts | None) -> Footage:
        is_video, metadata = table is self._survey.videos, sample.get("metadata") or {}
        media_id, scorer = sample.get(F.MEDIA_ID) or str(sample["_id"]), self._scorer(sample)
        names = tuple(self._name(path) for path in _paths_of(sample))
        own = Path(names[0])
        if self._sharing[sample["filepath"].casefold()] > 1:
            own = own.with_stem(f"{own.stem}~{media_id[-8:]}")
        header_was_read = sample.get(F.BROWSER_READY) is not None
        return Footage(
            media_id=media_id,
            kind="video" if is_video else "still",
            path=Path(sample["filepath"]),
            names=names,
            own_name=own.as_posix(),
            status=sample[F.STATUS]
            if scorer or sample.get(F.STATUS) in ("failed", "partial")
            else "unscored",
            source=_StoredSource(self._survey, table, sample, self._fields, scorer is not None),
            error=sample.get(F.ERROR),
            replaced=bool(sample.get(F.REPLACED)),
            clock_was_reset=bool(sample.get(F.CLOCK_RESET)),
            size_bytes=metadata.get("size_bytes"),
            duration_seconds=metadata.get("duration") or 0.0,
            frame_rate=metadata.get("frame_rate") if header_was_read else None,
            capture=_capture(sample),
            scorer=scorer,
            probability=sample[self._fields.prob] if scorer else None,
            runs=self._runs(sample, scorer, is_video) if scorer else (),
            answers=tuple(self._answers.get(media_id, ())),
            parts=parts,
        )

    def _name(self, path: str) -> str:
        if not Path(path).is_relative_to(self.root):
            raise MwdError(f"{path} is not under the root {self.root}")
        return Path(path).relative_to(self.root).as_posix()

    def _scorer(self, sample: Document) -> Scorer | None:
        """None also for a file whose scoring was interrupted. One that is to be tried again has no run key."""
        if sample.get(self._fields.prob) is None or sample.get(F.STATUS) not in ("done", "partial"):
            return None
        scorer = self._scorers[None]
        if run := sample.get(self._fields.run):
            self.runs.add(run)
            scorer = self._scorers.get(RunKey.parse(run).model_id, scorer)
        if rule := sample.get(self._fields.sighting_rule):
            threshold, gap = threshold_and_gap(rule)
            return replace(scorer, threshold=threshold, gap_seconds=gap)
        return scorer

    def _runs(self, sample: Document, scorer: Scorer, is_video: bool) -> tuple[Run, ...]:
        probability = sample[self._fields.prob]
        if not is_video:
            return (Run(0.0, 0.0, 0.0, probability),) if probability >= scorer.threshold else ()
        return tuple(
            Run(one["start_seconds"], one["end_seconds"], one["best_seconds"], one["confidence"])
            for one in (sample.get(self._fields.sightings) or {}).get("detections", ())
            if one.get("best_seconds") is not None
        )


@dataclass(frozen=True)
class _StoredSource:
    survey: Survey
    table: Table
    sample: Document
    fields: F.OutputFields
    is_scored: bool

    def frames(self, *, heatmaps: bool = False, numbers: Iterable[int] | None = None) -> list[Frame]:
        fields, stored = self.fields, [self.sample]
        if not self.is_scored:
            return []
        if self.table is self.survey.videos:
            where: Document = {fields.prob: {"$ne": None}}
            where |= {} if numbers is None else {"frame_number": {"$in": list(numbers)}}
            wanted = ["frame_number", F.SECONDS, fields.prob, fields.peak] + [fields.heatmap] * heatmaps
            stored = list(self.table.frames_of(self.sample["_id"], where, *wanted))
        elif heatmaps:
            stored = self.table.with_ids([self.sample["_id"]], fields.prob, fields.peak, fields.heatmap)
        prob, peak, heatmap = fields.prob, fields.peak, fields.heatmap
        return [
            Frame(
                frame.get("frame_number", 1),
                frame.get(F.SECONDS, 0.0),
                frame[prob],
                frame.get(peak),
                heatmap_array(frame[heatmap]) if frame.get(heatmap) else None,
            )
            for frame in stored
        ]

    def is_connected(self) -> bool:
        return self.survey.work.media_ids.holds(
            Path(self.sample["filepath"]), self.sample.get(F.MEDIA_ID, "")
        )

    def kept_picture(self, seconds: float) -> Path:
        work, media_id = self.survey.work, self.sample.get(F.MEDIA_ID, "")
        return (
            work.frame(media_id, seconds) if self.table is self.survey.videos else work.kept_still(media_id)
        )


def _paths_of(sample: Document) -> list[str]:
    return list(dict.fromkeys([sample["filepath"], *(sample.get(F.PATHS) or ())]))


def _capture(sample: Document) -> Capture:
    time, offset = sample.get(F.CAPTURED_AT), sample.get(F.UTC_OFFSET)
    zone = None if offset is None else timezone(timedelta(hours=offset))
    longitude, latitude = ((sample.get(F.LOCATION) or {}).get("point") or {}).get("coordinates", (None, None))
    return Capture(time and time.replace(tzinfo=zone), latitude, longitude)


def _scorers(survey: Survey, fields: F.OutputFields) -> dict[str | None, Scorer]:
    """By model id, with None for one that is no longer known. Only the current, trained model is trusted."""
    output = survey.output(fields.prefix)
    if output is None:
        return {}
    first = kept_scores(survey, 0) if 0 in comparable_rounds(survey) else output
    gap = output.gap_seconds
    return {
        None: Scorer("an earlier model", first.threshold, gap, trusted=False),
        **{
            r.model_id: Scorer(f"round {r.number}", r.threshold, gap, trusted=False)
            for r in rounds_of(survey)
        },
        output.model_id: Scorer(output.model_name, output.threshold, gap, trusted=not output.is_starter),
    }


def _answers(survey: Survey) -> dict[str, list[Answer]]:
    """By the media id of their file. Naming an animal says that it is there."""
    spoken = {"$or": [F.REVIEWED, {**F.REAL, INDIVIDUAL: {"$gt": ""}}]}
    samples = survey.images.find(spoken, F.SOURCE, F.SECONDS, F.VERDICT, F.REGIONS, INDIVIDUAL)
    answers = defaultdict(list)
    for sample in sorted(samples, key=lambda s: (s.get(F.VERDICT) or {}).get("at") or datetime.min):
        verdict, scope, name = sample.get(F.VERDICT) or {}, scope_of(sample), sample.get(INDIVIDUAL)
        outlines = map(np.array, outlines_in(sample.get(F.REGIONS)))
        answers[sample.get(F.SOURCE) or str(sample["_id"])].append(
            Answer(
                label_of(sample) or "present",
                sample.get(F.SECONDS) or 0.0,
                scope,
                span=None if scope == "frame" else (verdict["start_seconds"], verdict["end_seconds"]),
                elsewhere=bool(verdict.get("elsewhere")) and not name,
                by=verdict.get("by"),
                individual=name or None,
                boxes=tuple((*o.min(0).tolist(), *np.ptp(o, axis=0).tolist()) for o in outlines),
            )
        )
    return answers
