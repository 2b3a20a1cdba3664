"""How far a scoring run has got in each pass, kept where a panel in another process can read it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from fiftyone_mwd.progress import Progress
from fiftyone_mwd.scoring.records import Pass, ScoringJob
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.survey import Survey

KEY = "passes"
_WRITE_SECONDS = 1
_SILENCE_OF_A_KILLED_RUN = timedelta(seconds=90)
_CLOSER_SHARE = 0.1
"""A guess at the closer look's frames for each one scanned, until the scan has ended."""


class PassState(BaseModel):
    name: Pass
    done: int = 0
    total: int
    seconds_left: float | None = None
    """Of this pass alone, at the speed of the one under way."""


class _Record(BaseModel):
    at: datetime
    passes: list[PassState]


class PassLog:
    def __init__(self, survey: Survey, names: Sequence[Pass], jobs: Sequence[ScoringJob]) -> None:
        frames = sum(job.expected_frames for job in jobs)
        scanned = sum(min(job.expected_frames, job.seconds_from_header or 1) for job in jobs) * (
            "scan" in names
        )
        closer = min(_CLOSER_SHARE * scanned, frames - scanned)
        totals = {"scan": scanned, "closer look": closer, "rest": frames - scanned - closer}
        self._passes = {name: PassState(name=name, total=round(totals[name])) for name in names if jobs}
        self._survey, self._written = survey, 0.0
        self._starts: dict[Pass, tuple[float, float]] = {}

    def __enter__(self) -> Self:
        self._write()
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(Exception):  # the run may be ending because the database has gone
            self._survey.settings.delete(KEY)

    def note(self, name: Pass, progress: Progress) -> None:
        clock, names = time.monotonic(), list(self._passes)
        started, done_by_then = self._starts.setdefault(name, (clock, progress.done))
        for earlier in map(self._passes.__getitem__, names[: names.index(name)]):
            earlier.total = earlier.done
        self._passes[name].done, self._passes[name].total = int(progress.done), int(progress.total or 0)
        if progress.done > done_by_then:
            for one in self._passes.values():
                one.seconds_left = (one.total - one.done) * (clock - started) / (progress.done - done_by_then)
        if clock - self._written >= _WRITE_SECONDS:
            self._write()

    def _write(self) -> None:
        self._written = time.monotonic()
        self._survey.write(KEY, _Record(at=now(), passes=list(self._passes.values())))


def passes_under_way(survey: Survey) -> list[PassState]:
    """Empty unless a run is at work."""
    record = survey.read(KEY, _Record)
    return record.passes if record and now() - record.at < _SILENCE_OF_A_KILLED_RUN else []
