"""Printing and progress bars. Markup is off, so that a file name stays text."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from fiftyone_mwd.progress import OnProgress, Progress

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

INCOMPLETE = 1
"""The exit status of a command that ran, but could not use some of its files."""
_LOG_EVERY_SECONDS = 30


def _counts(task: bars.Task) -> str:
    if task.total is None:
        return ""
    unit = task.fields["unit"]
    rate = f", {task.speed:,.1f}/s" if task.speed else ""
    left = f", {timedelta(seconds=round(task.time_remaining))} left" if task.time_remaining else ""
    return f"{task.completed:,.0f}/{task.total:,.0f} {unit}{rate}{left}"


class _CountsColumn(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(_counts(task))


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A bar with rate and time left. Where output goes to a file, a line now and then."""
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        _CountsColumn(),
    )
    with bars.Progress(
        *columns, console=errors, transient=True, speed_estimate_period=120, disable=not errors.is_terminal
    ) as bar:
        last_logged = time.monotonic()

        def show(progress: Progress) -> None:
            nonlocal last_logged
            if progress.note:
                errors.print(progress.note)
            if not bar.tasks or bar.tasks[0].description != progress.stage:
                for task_id in bar.task_ids:
                    bar.remove_task(task_id)
                bar.add_task(progress.stage, total=progress.total, unit=progress.unit)
            bar.update(bar.task_ids[0], completed=progress.done, total=progress.total)
            if not errors.is_terminal and time.monotonic() - last_logged > _LOG_EVERY_SECONDS:
                last_logged = time.monotonic()
                errors.print(f"{progress.stage} {_counts(bar.tasks[0])}")

        yield show
