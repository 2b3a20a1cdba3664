"""How long-running verbs tell their caller where they stand."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of one stage. A `note` is a line worth keeping on screen."""

    stage: str
    done: float = 0
    total: float | None = None
    unit: str = "files"
    note: str | None = None

    @property
    def fraction(self) -> float | None:
        return min(1.0, self.done / self.total) if self.total else None

    @property
    def label(self) -> str:
        return (
            f"{self.stage}: {self.done:,.0f} of {self.total:,.0f} {self.unit}" if self.total else self.stage
        )


OnProgress = Callable[[Progress], None]
"""Called often. An exception raised in it stops the verb, which can later be resumed."""


def silent(progress: Progress) -> None:
    """Discards progress."""


def counted(
    items: Iterable[T], report: OnProgress, stage: str, *, total: int | None = None, unit: str = "files"
) -> Iterator[T]:
    """Yields `items`, reporting each as done once the caller comes back for the next."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    for done, item in enumerate(items, 1):
        yield item
        report(Progress(stage, done, total, unit))
