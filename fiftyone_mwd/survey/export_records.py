"""A dataset or view as the plain records that exports are written from."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fiftyone.core.utils import iter_batches

from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.stereo import Twin, twins_of
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.exports.records import Season
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.resolver.footage import Footage, Frame, Run
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.export_people import People
from fiftyone_mwd.survey.export_scope import FileInView, Parts
from fiftyone_mwd.survey.export_scorers import FileScorers
from fiftyone_mwd.survey.sighting_edits import model_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table, heatmap_array

_FILES_AT_ONCE = 200


class SeasonReader:
    """Holds the paths and the verdicts. Scores are read file by file."""

    def __init__(
        self,
        survey: Survey,
        files: Sequence[FileInView],
        fields: F.OutputFields,
        root: Path | None,
        deployments: Deployments,
    ) -> None:
        self._survey, self._files, self._fields = survey, files, fields
        originals = [
            s for table in survey.tables for s in table.find(F.ORIGINALS, "filepath", F.PATHS, F.MEDIA_ID)
        ]
        paths = [Path(path) for sample in originals for path in _paths_of(sample)]
        # From the whole survey, so that a file has the same name in every view.
        self.root = root or Path(os.path.commonpath({path.parent for path in paths}))
        self._sharing = Counter(file.path.casefold() for file in self._files)
        self._people, self.scorers = People(survey), FileScorers(survey, fields, deployments.sheet)
        self._deployments, self._twins = deployments, twins_of(deployments)
        keys = {sample["_id"]: sample.get(F.MEDIA_ID) or str(sample["_id"]) for sample in originals}
        self._in_view = {keys[file.sample_id]: file for file in files if file.sample_id in keys}
        answers = self._people.answers
        self.answers_without_file = sum(
            len(answers[source]) for source in answers.keys() - set(keys.values())
        )
        self.part = _part_sentence(files, len(originals))

    def season(self, report: OnProgress) -> Season:
        def read() -> Iterator[Footage]:
            return counted(self._footage(self._files), report, "Exporting", total=len(self._files))

        return Season(self._survey.name, self.root, read, self.part)

    def _footage(self, files: Sequence[FileInView]) -> Iterator[Footage]:
        fields = self._fields
        outputs = (
            fields.prob,
            fields.peak,
            fields.run,
            fields.sighting_rule,
            *(f.sightings for f in self._people.outputs),
        )
        for some in iter_batches(files, _FILES_AT_ONCE):
            samples = {
                sample["_id"]: (table, sample)
                for table in self._survey.tables
                for sample in table.with_ids(
                    [f.sample_id for f in some], *frames.VIDEO_FACTS, F.PATHS, *outputs
                )
            }
            yield from (self._record(*samples[f.sample_id], f.parts) for f in some if f.sample_id in samples)

    def _twins_in_view(self, media_id: str) -> Iterator[tuple[Twin, Footage]]:
        for twin in self._twins.get(media_id, ()):
            if file := self._in_view.get(twin.media_id):
                yield from ((twin, footage) for footage in self._footage([file]))

    def _record(self, table: Table, sample: Document, parts: Parts | None) -> Footage:
        is_video, metadata = table is self._survey.videos, sample.get("metadata") or {}
        media_id, scorer = sample.get(F.MEDIA_ID) or str(sample["_id"]), self.scorers.of(sample)
        said = self._people.said_of(media_id, sample)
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
            extra_tracks=sample.get(F.EXTRA_TRACKS),
            place=self._deployments.of(media_id),
            scorer=scorer,
            probability=sample[self._fields.prob] if scorer else None,
            runs=self._runs(sample, scorer.threshold, is_video) if scorer else (),
            answers=said.answers,
            claims=said.claims,
            relabelled=said.relabelled,
            twins=partial(self._twins_in_view, media_id),
            parts=parts,
        )

    def _name(self, path: str) -> str:
        if not Path(path).is_relative_to(self.root):
            raise MwdError(f"{path} is not under the root {self.root}")
        return Path(path).relative_to(self.root).as_posix()

    def _runs(self, sample: Document, threshold: float, is_video: bool) -> tuple[Run, ...]:
        probability = sample[self._fields.prob]
        if not is_video:
            return (Run(0.0, 0.0, 0.0, probability),) if probability >= threshold else ()
        return tuple(
            Run(one["start_seconds"], one["end_seconds"], one["best_seconds"], one["confidence"])
            for one in model_sightings(sample, self._fields)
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


def _part_sentence(files: Sequence[FileInView], total: int) -> str | None:
    in_part = sum(file.parts is not None for file in files)
    if len(files) >= total and not in_part:
        return None
    stretches = f", and of {in_part:,} of those only some frames" if in_part else ""
    return f"This is a part of the survey: {len(files):,} of its {plural(total, 'file')}{stretches}."
