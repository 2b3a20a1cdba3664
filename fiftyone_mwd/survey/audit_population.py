"""The frames that an audit speaks for, counted file by file and never all read at once."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bson import ObjectId

from fiftyone_mwd.audit_statistics.design import band_edges, band_indices, bands_of
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS, histogram_bins
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.evaluation import shaped_by
from fiftyone_mwd.survey.frames import frame_id
from fiftyone_mwd.survey.outcomes import scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pulling import Moment
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document


@dataclass(frozen=True)
class Pick:
    media_id: str
    moment: Moment | None
    """None for a still."""


class Population:
    """Every still and scored video frame, but for those that shaped the model. Pulled frames are no sample."""

    def __init__(
        self, survey: Survey, chosen: Selection, fields: F.OutputFields, output: Output, report: OnProgress
    ) -> None:
        self._survey, self._fields, self._threshold = survey, fields, output.threshold
        self._edges, self._seen = band_edges(output.threshold), shaped_by(output)
        self._seen_videos = {key.partition("@")[0] for key in self._seen}
        facts = (F.MEDIA_ID, F.ORIGIN, F.STATUS, fields.prob, fields.run, fields.histogram)
        files = [
            *(survey.videos.with_ids(chosen.videos, *facts) if survey.videos else ()),
            *(s for s in survey.images.with_ids(chosen.images, *facts) if s.get(F.ORIGIN) in (None, "still")),
        ]
        scored = {
            file[F.MEDIA_ID]: file
            for file in files
            if file.get(fields.prob) is not None and file.get(fields.run)
        }
        if stale := sum(not scored_by(file, fields, output) for file in scored.values()):
            raise MwdError(
                f"An audit is of one model, and another than {output.model_name} scored "
                f"{plural(stale, 'file')}. Score the survey again, or audit a view without them."
            )
        self.unread_files = sum(f.get(F.MEDIA_ID) not in scored or f.get(F.STATUS) != "done" for f in files)
        self._files = [scored[media_id] for media_id in sorted(scored)]
        self.videos = [file[F.MEDIA_ID] for file in self._files if self._is_video(file)]
        counts = np.array([self._counts(file) for file in counted(self._files, report, "Counting frames")])
        if not counts.any():
            raise MwdError(
                "There are no scored videos or stills here to audit. Pulled frames, and pictures that the "
                "model trained on, do not count."
            )
        self._ends = counts.cumsum(0)
        self.bands = bands_of(self._edges, output.threshold, self._ends[-1].tolist())
        runs = "".join(file[F.MEDIA_ID] + file[fields.run] for file in self._files)
        self.fingerprint = hashlib.sha256(f"{runs}{self.bands}".encode()).hexdigest()[:16]

    def picks(self, places: Sequence[tuple[int, int]], report: OnProgress) -> list[Pick]:
        """The frame at each band and place. Only the videos that hold one are read."""
        wanted: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for band, place in places:
            wanted[int(np.searchsorted(self._ends[:, band], place, side="right"))].append((band, place))
        found = {}
        for index in counted(wanted, report, "Drawing frames"):
            file = self._files[index]
            if not self._is_video(file):
                found[wanted[index][0]] = Pick(file[F.MEDIA_ID], None)
                continue
            seconds, bands = self._frames(file["_id"], file[F.MEDIA_ID])
            for band, place in wanted[index]:
                time = float(seconds[bands == band][place - self._ends[index, band]])
                found[band, place] = Pick(frame_id(file[F.MEDIA_ID], time), Moment(file["_id"], time))
        return [found[place] for place in places]

    def _is_video(self, file: Document) -> bool:
        return file.get(F.ORIGIN) is None

    def _counts(self, file: Document) -> np.ndarray:
        size = len(self._edges) - 1
        if not self._is_video(file):
            unseen = [] if file[F.MEDIA_ID] in self._seen else [file[self._fields.prob]]
            return np.bincount(band_indices(unseen, self._edges), minlength=size)
        histogram, threshold_bin = file[self._fields.histogram], int(histogram_bins(self._threshold))
        cuts_a_bin = threshold_bin / HISTOGRAM_BINS != self._threshold and histogram[threshold_bin]
        if cuts_a_bin or file[F.MEDIA_ID] in self._seen_videos:
            return np.bincount(self._frames(file["_id"], file[F.MEDIA_ID])[1], minlength=size)
        bands = band_indices(np.arange(HISTOGRAM_BINS) / HISTOGRAM_BINS, self._edges)
        return np.bincount(bands, histogram, minlength=size).astype(int)

    def _frames(self, video_id: ObjectId, media_id: str) -> tuple[np.ndarray, np.ndarray]:
        """Their times and their bands."""
        assert self._survey.videos
        prob = self._fields.prob
        frames = list(self._survey.videos.frames_of(video_id, {prob: {"$ne": None}}, F.SECONDS, prob))
        if media_id in self._seen_videos:
            frames = [frame for frame in frames if frame_id(media_id, frame[F.SECONDS]) not in self._seen]
        return np.array([f[F.SECONDS] for f in frames]), band_indices([f[prob] for f in frames], self._edges)
