"""Which machine of a cluster gets which file, and what becomes of the files of one that is lost."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from fiftyone_mwd.scoring.records import FileScores, ScoringJob

ATTEMPTS = 3
_STILLS_PER_DECODER = 32


@dataclass
class Hand:
    """The files that one actor has not finished."""

    decoders: int
    files: dict[str, ScoringJob] = field(default_factory=dict)


class Dealer:
    """No video waits at a busy actor, where it could not move to an idle one."""

    def __init__(self, jobs: Iterable[ScoringJob]) -> None:
        self._waiting, self._losses = deque(jobs), Counter[str]()
        self.unfinished = len(self._waiting)

    def deal(self, hand: Hand) -> list[ScoringJob]:
        """Fills the hand. A file's last attempt is made alone, so that no other can be the cause of its failure."""
        dealt = []
        room = hand.decoders * _STILLS_PER_DECODER - sum(map(_weight, hand.files.values()))
        closed = any(map(self._goes_alone, hand.files.values()))
        while self._waiting and not closed and _weight(self._waiting[0]) <= room:
            closed = self._goes_alone(self._waiting[0])
            if not (closed and hand.files):
                job = self._waiting.popleft()
                hand.files[job.key] = job
                dealt.append(job)
                room -= _weight(job)
        return dealt

    def take_back(self, hand: Hand, finished: Iterable[FileScores]) -> None:
        for scores in finished:
            del hand.files[scores.key]
            self.unfinished -= 1

    def lose(self, hand: Hand, cause: str) -> list[FileScores]:
        """Its files wait again. Returns those that have had all their attempts."""
        self._losses.update(list(hand.files))
        reason = f"its worker was lost {ATTEMPTS} times ({cause})"
        spent = [key for key in hand.files if self._losses[key] >= ATTEMPTS]
        failed = [FileScores(key, "failed", reason, may_recover=True) for key in spent]
        self.take_back(hand, failed)
        self._waiting.extend(hand.files.values())
        hand.files.clear()
        return failed

    def _goes_alone(self, job: ScoringJob) -> bool:
        return self._losses[job.key] == ATTEMPTS - 1


def _weight(job: ScoringJob) -> int:
    return _STILLS_PER_DECODER if job.kind == "video" else 1
