"""Which machine of a cluster gets which file, and what becomes of the files of one that is lost."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from fiftyone_mwd.scoring.records import FileScores, ScoringJob

ATTEMPTS = 3
_STILLS_PER_DECODER = 32


@dataclass
class Assignment:
    """The files that one actor has not finished."""

    decoders: int
    files: dict[str, ScoringJob] = field(default_factory=dict)


class Scheduler:
    """No video waits at a busy actor, where it could not move to an idle one."""

    def __init__(self, jobs: Iterable[ScoringJob]) -> None:
        self._waiting, self._losses = deque(jobs), Counter[str]()
        self.unfinished = len(self._waiting)

    def assign(self, assignment: Assignment) -> list[ScoringJob]:
        """Adds as many files as there is room for.

        A file's last attempt is made alone, so that no other can be the cause of its failure.
        """
        assigned = []
        room = assignment.decoders * _STILLS_PER_DECODER - sum(map(_weight, assignment.files.values()))
        closed = any(map(self._goes_alone, assignment.files.values()))
        while self._waiting and not closed and _weight(self._waiting[0]) <= room:
            closed = self._goes_alone(self._waiting[0])
            if not (closed and assignment.files):
                job = self._waiting.popleft()
                assignment.files[job.key] = job
                assigned.append(job)
                room -= _weight(job)
        return assigned

    def finish(self, assignment: Assignment, finished: Iterable[FileScores]) -> None:
        for scores in finished:
            del assignment.files[scores.key]
            self.unfinished -= 1

    def requeue(self, assignment: Assignment, cause: str) -> list[FileScores]:
        """The files of a lost actor wait again. Returns those that have had all their attempts."""
        self._losses.update(list(assignment.files))
        reason = f"its worker was lost {ATTEMPTS} times ({cause})"
        spent = [key for key in assignment.files if self._losses[key] >= ATTEMPTS]
        failed = [FileScores(key, "failed", reason, may_recover=True) for key in spent]
        self.finish(assignment, failed)
        self._waiting.extend(assignment.files.values())
        assignment.files.clear()
        return failed

    def _goes_alone(self, job: ScoringJob) -> bool:
        return self._losses[job.key] == ATTEMPTS - 1


def _weight(job: ScoringJob) -> int:
    return _STILLS_PER_DECODER if job.kind == "video" else 1
