"""The frames that an audit speaks for, counted file by file and never all read at once."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fiftyone_mwd.audit_statistics.design import band_edges, band_indices, bands_of
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.scoring.passes import nearest
from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS, histogram_bins
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


@dataclass(frozen=True)
class Pick:
    media_id: str
    moment: Moment | None
    """None for a still."""


class Population:
    """Every still and every Nth video frame that counts, but for those that shaped the model.

    Pulled frames are no sample. A frame that a scan has passed over lies in the band of the nearest scored one.
    """

    def __init__(
        self, survey: Survey, chosen: Selection, fields: ScoreFields, model: ActiveModel, report: OnProgress
    ) -> None:
        self._survey, self._fields, self._threshold = survey, fields, model.threshold
        self._edges, self._seen = band_edges(model.threshold), model.shaped_by()
        self._seen_videos = {key.partition("@")[0] for key in self._seen}
        facts = (
            File.media_id,
            File.status,
            File.metadata,
            Video.copy_finished_at,
            Video.counted,
            fields.prob,
            fields.run,
            fields.histogram,
        )
        files = list(survey.files(Q.ORIGINALS, *facts, within=chosen))
        scored = {
            f.media_id: f for f in files if f.scores(fields).run and f.scores(fields).probability is not None
        }
        if stale := sum(file.scores(fields).probability_by(model) is None for file in scored.values()):
            raise MwdError(
                f"An audit is of one model, and another than {model.model_name} scored "
                f"{plural(stale, 'file')}. Score the survey again, or audit a view without them."
            )
        self.unread_files = sum(f.media_id not in scored or not f.was_read_to_end for f in files)
        self._files = [scored[media_id] for media_id in sorted(scored)]
        self.videos = [file.media_id for file in self._files if file.kind == "video"]
        self.counted = {f.media_id: f.counted for f in self._files if isinstance(f, Video) and f.counted}
        runs = (file.scores(fields).run for file in self._files)
        self.scanned_videos = sum(not run.is_complete for run in runs if run)
        counts = np.array([self._counts(file) for file in counted(self._files, report, "Counting frames")])
        if not counts.any():
            raise MwdError(
                "There are no scored videos or stills here to audit. Pulled frames, and pictures that the "
                "model trained on, do not count."
            )
        self._ends = counts.cumsum(0)
        self.bands = bands_of(self._edges, model.threshold, self._ends[-1].tolist())
        keys = "".join(f"{file.media_id}{file.scores(fields).run}" for file in self._files)
        keys += "".join(str(f.copy_finished_at or "") for f in self._files if isinstance(f, Video))
        keys += "".join(map(str, self.counted.items()))
        self.fingerprint = hashlib.sha256(f"{keys}{self.bands}".encode()).hexdigest()[:16]

    def picks(self, places: Sequence[tuple[int, int]], report: OnProgress) -> list[Pick]:
        """The frame at each band and place. Only the videos that hold one are read."""
        wanted: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for band, place in places:
            wanted[int(np.searchsorted(self._ends[:, band], place, side="right"))].append((band, place))
        found = {}
        for index in counted(wanted, report, "Drawing frames"):
            file = self._files[index]
            if file.kind == "still":
                found[wanted[index][0]] = Pick(file.media_id, None)
                continue
            seconds, bands = self._frames(file)
            for band, place in wanted[index]:
                time = float(seconds[bands == band][place - self._ends[index, band]])
                found[band, place] = Pick(frame_id(file.media_id, time), Moment(file.id, time))
        return [found[place] for place in places]

    def _counts(self, file: File) -> np.ndarray:
        size, scores = len(self._edges) - 1, file.scores(self._fields)
        if file.kind == "still":
            unseen = [] if file.media_id in self._seen else [scores.probability or 0]
            return np.bincount(band_indices(unseen, self._edges), minlength=size)
        histogram, threshold_bin = scores.histogram, int(histogram_bins(self._threshold))
        cuts_a_bin = threshold_bin / HISTOGRAM_BINS != self._threshold and histogram[threshold_bin]
        if cuts_a_bin or file.media_id in self._seen_videos or file.media_id in self.counted:
            return np.bincount(self._frames(file)[1], minlength=size)
        bands = band_indices(np.arange(HISTOGRAM_BINS) / HISTOGRAM_BINS, self._edges)
        return np.bincount(bands, histogram, minlength=size).astype(int)

    def _frames(self, video: File) -> tuple[np.ndarray, np.ndarray]:
        """Their times and their bands."""
        seconds, probabilities = map(np.array, self._survey.videos.curve(video.id, self._fields))
        run = video.scores(self._fields).run
        if isinstance(video, Video) and run and not run.is_complete:
            stride = video.stride_seconds(run.every or 1, seconds[-1])
            scored = nearest(seconds, stride)
            is_scored = np.equal(video.numbers_at(seconds[scored]), video.numbers_at(stride))
            seconds, probabilities = np.where(is_scored, seconds[scored], stride), probabilities[scored]
        if span := self.counted.get(video.media_id):
            counts = (span[0] <= seconds) & (seconds <= span[1])
            seconds, probabilities = seconds[counts], probabilities[counts]
        if video.media_id in self._seen_videos:
            unseen = [frame_id(video.media_id, time) not in self._seen for time in seconds]
            seconds, probabilities = seconds[unseen], probabilities[unseen]
        return seconds, band_indices(probabilities, self._edges)
