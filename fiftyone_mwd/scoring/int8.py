"""Calibrating int8 on the user's own frames, and checking that it keeps float32's decisions."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model import compiling
from fiftyone_mwd.model.backends import OpenVinoBackend
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.scoring import decoding
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.workers.pool import WorkerPool, run_apart, usable_cores

FRAMES_THAT_REPAY = 800
_REPORT = "check.json"
_PROBE_FRAMES, _CHECK_FRAMES, _CALIBRATION_FRAMES = (80, 1024), 80, 24
_FRAMES_PER_TASK = 10
_FEWEST_POSITIVES = 8
_NEAR_LOGITS, _WORST_DROP_LOGITS, _LEAST_MARGIN_LOGITS = 1.5, 2.5, 0.3
_TELLING_LOGITS, _DEVIATIONS = 6, 3.5
_MOST_NEW_POSITIVES, _MOST_RECHECKED = 0.05, 0.3
_TIMED_FRAMES, _MOST_OF_FLOATS_TIME = 8, 0.9


class Int8Check(BaseModel):
    format_version: int = 1
    job_frames: int
    accepted: bool
    reason: str
    margin_logits: float = 0
    """How far below the threshold an int8 score must lie to be believed."""
    saves_time: bool = True

    @classmethod
    def stored_in(cls, folder: Path) -> Self | None:
        report = folder / _REPORT
        return cls.model_validate_json(report.read_bytes()) if report.exists() else None

    def doubtful(self, threshold: float) -> tuple[float, float]:
        return float(expit(logit(threshold) - self.margin_logits)), threshold


def network_file(folder: Path) -> Path:
    return folder / "int8" / compiling.NETWORK


def judge(exact: Floats, fast: Floats, threshold: float, *, job_frames: int) -> Int8Check:
    """Compares the two precisions' probabilities on the same frames."""
    positive = exact >= threshold
    # Only a drop into the neighbourhood of the threshold, or through it, can change a decision.
    exact_logits, fast_logits = (
        logit(np.clip(p.astype(float), 1e-7, 1 - 1e-7)) - logit(threshold) for p in (exact, fast)
    )
    near = (exact_logits > -_NEAR_LOGITS) & (fast_logits < _NEAR_LOGITS)
    drops = exact_logits - fast_logits
    worst_drop = float(drops[near].max(initial=0))
    # Few frames lie that near, so the others help to tell how far an unseen one may drop.
    telling = drops[np.abs(exact_logits) < _TELLING_LOGITS]
    likely_worst = float(telling.mean() + _DEVIATIONS * telling.std()) if len(telling) else 0
    check = Int8Check(
        job_frames=job_frames,
        accepted=False,
        reason="",
        margin_logits=max(_LEAST_MARGIN_LOGITS, 1.1 * worst_drop, likely_worst),
    )
    low, high = check.doubtful(threshold)
    if worst_drop > _WORST_DROP_LOGITS:
        check.reason = "int8 lowered some of your frames' scores too far"
    elif np.mean(~positive & (fast >= threshold)) > _MOST_NEW_POSITIVES:
        check.reason = "int8 raised too many false alarms on your frames"
    elif np.mean((fast >= low) & (fast < high)) > _MOST_RECHECKED:
        check.reason = "too many of your frames lie near the threshold for int8 to save time"
    else:
        check.accepted = True
        check.reason = (
            f"int8 kept all {positive.sum()} positives among {len(exact)} of your frames, "
            f"with scores from {low:.2f} to {high:.2f} checked again in float32"
        )
    return check


def calibrate(model: Model, jobs: Sequence[ScoringJob], threshold: float, folder: Path) -> Int8Check:
    """Leaves the check in `folder`, with the int8 network if one was made."""
    job_frames = sum(job.expected_frames for job in jobs)
    ((pictures, exact, exact_seconds),) = run_apart(_probe, model, jobs, threshold)
    positives = int((exact >= threshold).sum())
    if positives < _FEWEST_POSITIVES:
        reason = f"a sample of your frames held only {positives} positives, too few to check int8 on"
        check = Int8Check(job_frames=job_frames, accepted=False, reason=reason)
    else:
        if not network_file(folder).exists():
            spread = np.linspace(0, len(exact) - 1, min(len(exact), _CALIBRATION_FRAMES)).round().astype(int)
            run_apart(_quantise, model, pictures[np.argsort(exact)[spread]], network_file(folder).parent)
        ((fast, fast_seconds),) = run_apart(_try_int8, network_file(folder), pictures)
        check = judge(exact, fast, threshold, job_frames=job_frames)
        check.saves_time = fast_seconds < _MOST_OF_FLOATS_TIME * exact_seconds
    with written_whole(folder / _REPORT) as draft:
        draft.write_text(check.model_dump_json(indent=2), encoding="utf-8")
    return check


def _quantise(model: Model, pictures: np.ndarray, folder: Path) -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]  # NNCF would load it into this worker for nothing
    compiling.quantise(model, pictures, folder)


def _try_int8(network: Path, pictures: np.ndarray) -> tuple[Floats, float]:
    backend = OpenVinoBackend(network)
    backend.predict(pictures[:2])  # the first run is slower
    return _timed(backend, pictures)


def _timed(backend: OpenVinoBackend, pictures: np.ndarray) -> tuple[Floats, float]:
    """The probabilities, and the CPU seconds for each, which other programs do not add to."""
    started = time.process_time()
    return backend.predict(pictures)[0], (time.process_time() - started) / len(pictures)


def _probe(model: Model, jobs: Sequence[ScoringJob], threshold: float) -> tuple[np.ndarray, Floats, float]:
    """Frames from all over the job, up to half of them positives; their float32 scores; and its seconds for one."""
    backend = OpenVinoBackend(compiling.float_network(model))
    frames = sum(job.expected_frames for job in jobs)
    most = min(frames, int(np.clip(frames // 20, *_PROBE_FRAMES)))
    # The golden ratio spreads any first part of this sequence evenly, so we can stop once there are enough.
    positions = np.arange(most) * 0.6180339887 % 1 * frames
    kept: dict[bool, list[tuple[np.ndarray, np.float32]]] = {True: [], False: []}
    for start in range(0, most, _PROBE_FRAMES[0]):
        pictures = _pictures_at(
            jobs, positions[start : start + _PROBE_FRAMES[0]], model.card.preprocessing.size
        )
        for picture, probability in zip(
            pictures, backend.predict(np.stack(pictures))[0] if pictures else [], strict=True
        ):
            alike = kept[bool(probability >= threshold)]
            if len(alike) < _CHECK_FRAMES:
                alike.append((picture, probability))
        if len(kept[True]) >= _CHECK_FRAMES // 3:
            break
    chosen = kept[True] + kept[False][: max(_CHECK_FRAMES // 2, _CHECK_FRAMES - len(kept[True]))]
    sample = np.array([picture for picture, _ in chosen])
    seconds = _timed(backend, sample[:_TIMED_FRAMES])[1] if chosen else 0
    return sample, np.array([score for _, score in chosen], np.float32), seconds


def _pictures_at(jobs: Sequence[ScoringJob], positions: np.ndarray, size: Size) -> list[np.ndarray]:
    """`positions` count scored frames through all the jobs."""
    ends = np.cumsum([job.expected_frames for job in jobs])
    times: dict[int, list[float]] = {}
    for position in np.sort(positions):
        index = int(np.searchsorted(ends, position, side="right"))
        share = 1 - (ends[index] - position) / jobs[index].expected_frames
        times.setdefault(index, []).append(float(share * jobs[index].seconds_from_header))
    work = [
        ((index, start), (decoding.sample, (jobs[index], seconds[start : start + _FRAMES_PER_TASK], size)))
        for index, seconds in times.items()
        for start in range(0, len(seconds), _FRAMES_PER_TASK)
    ]
    with WorkerPool(usable_cores()) as pool:
        found = {key: pictures for key, pictures, _ in pool.results(work)}
    return [picture for key in sorted(found) for picture in found[key]]
