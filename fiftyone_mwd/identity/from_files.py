"""The `identify` verb: a catalogue and a folder of photos in, answers out, with no database."""

import datetime
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.errors import MwdError, UnreadableMedia, plural
from fiftyone_mwd.identity import tables
from fiftyone_mwd.identity.catalogue import Catalogue
from fiftyone_mwd.identity.names import read_catalogue
from fiftyone_mwd.identity.records import Method, Photo
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.media.discovery import discover, kind_of
from fiftyone_mwd.media.stills import probe_still
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.tables.sheets import require_replaceable

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class IdentifyResult:
    answers: tuple[tables.QueryResult, ...]
    problems: tuple[str, ...]
    """The files that could not be used, each with its reason."""

    def __str__(self) -> str:
        return tables.summary(self.answers)


def identify(
    catalogue: Location,
    queries: Location,
    *,
    method: Method = "fused",
    acceptance: float = 0.8,
    ratio_threshold: float = 0.9,
    csv: Location | None = None,
    progress: OnProgress = silent,
) -> IdentifyResult:
    """Names the stills under `queries` from a CSV file (file,label) or a folder of class folders."""
    destination = None if csv is None else Path(csv).expanduser()
    if destination:
        require_replaceable(destination, tables.COLUMNS)
    folder = Path(queries).expanduser().absolute()
    stills, problems = _stills_in(folder)
    known = Catalogue(
        catalogue_photos(Path(catalogue), progress),
        method=method,
        acceptance=acceptance,
        ratio_threshold=ratio_threshold,
        on_progress=progress,
    )
    answers = []
    for path in counted(stills, progress, "Identifying", unit="photos"):
        file = path.relative_to(folder).as_posix()
        try:
            found = known.identify(Photo(_content_of(path), path))
        except UnreadableMedia as error:
            problems.append(f"{path}: {error}")
            answers.append(tables.QueryResult(file, "unsure"))
        else:
            ranking = tuple((candidate.individual, candidate.score) for candidate in found.candidates)
            answers.append(tables.QueryResult(file, found.decision, ranking))
    if destination:
        tables.write_answers(answers, destination)
    return IdentifyResult(tuple(answers), tuple(dict.fromkeys([*map(str, known.unreadable), *problems])))


def catalogue_photos(source: Path, report: OnProgress = silent) -> list[Photo]:
    """A photo without a date in the table takes its camera's."""
    found = read_catalogue(source)
    found.report_unread(report)
    return [
        Photo(media_id(file.path), file.path, file.label, file.day or _day_taken(file.path), file.group)
        for file in counted(found.files, report, "Reading the catalogue", unit="photos")
    ]


def _stills_in(folder: Path) -> tuple[list[Path], list[str]]:
    found = discover(folder)
    stills = [path for path in found.media if kind_of(path) == "still"]
    problems = [f"{path}: {reason}" for path, reason in found.inaccessible.items()]
    if videos := len(found.media) - len(stills):
        problems.append(f"{plural(videos, 'video')} left out. Sort videos first, then identify with --name.")
    if not stills:
        raise MwdError(" ".join([f"There are no stills in {folder}.", *problems[-1:]]))
    return stills, problems


def _content_of(path: Path) -> str:
    try:
        return media_id(path)
    except OSError as error:
        raise UnreadableMedia(error.strerror or str(error)) from error


def _day_taken(path: Path) -> datetime.date | None:
    with suppress(UnreadableMedia):  # the catalogue reports it
        time = probe_still(path).capture.time
        return time.date() if time else None
    return None
