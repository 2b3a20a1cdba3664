"""Adding a folder's files to a survey: new content becomes samples, known content is relinked."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.discovery import Discovery, discover, kind_of, recording_name
from fiftyone_mwd.progress import OnProgress, Progress, counted, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.display import configure_app
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.survey import Folder, Samples, Survey
from fiftyone_mwd.survey.table import Document, Table

_STORED = ("filepath", F.MEDIA_ID, F.PATHS, F.REPLACED, F.RECORDING, F.BROWSER_READY, F.STATUS, F.ERROR)


@dataclass
class IngestResult:
    """Every file under `folder` is in `samples` or `inaccessible`, or is counted in `skipped` or `other`."""

    videos: fo.Dataset | None
    images: fo.Dataset
    folder: Path
    samples: dict[Path, str] = field(default_factory=dict, repr=False)
    """The sample id for each video's and still's path. Copies share one."""
    new_ids: list[ObjectId] = field(default_factory=list, repr=False)
    relinked: int = 0
    skipped: int = 0
    other: Counter[str] = field(default_factory=Counter)
    inaccessible: dict[Path, str] = field(default_factory=dict)

    def __str__(self) -> str:
        counts = {
            "added": self.added,
            "relinked": self.relinked,
            "out of reach": len(self.inaccessible),
            "not videos or stills": self.other.total(),
        }
        parts = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"Found {plural(len(self.samples), 'video or still', 'videos and stills')}{parts}."

    @property
    def added(self) -> int:
        return len(self.new_ids)

    @property
    def copies(self) -> int:
        return len(self.samples) - len(set(self.samples.values()))

    def selection(self) -> Selection:
        ids: dict[str | None, dict[ObjectId, None]] = defaultdict(dict)
        for path, sample_id in self.samples.items():
            ids[kind_of(path)][ObjectId(sample_id)] = None
        return Selection(list(ids["video"]), list(ids["still"]))


def ingest(
    samples: Samples,
    folder: Folder,
    *,
    target: str | None = None,
    work_dir: Folder | None = None,
    progress: OnProgress = silent,
) -> IngestResult:
    """Adds the videos and stills under `folder` to a dataset, or to the survey of that name, made if new.

    `target` states what verdicts are about, such as "minke whale". `work_dir` places a new survey's work folder.
    """
    root, found = find_footage(folder, progress)
    survey = (
        Survey.named(samples, work_dir=work_dir)
        if isinstance(samples, str)
        else Survey.of(samples, work_dir=work_dir)
    )
    survey.state_target(target)
    result = add_files(survey, root, found, progress)
    chosen = result.selection()
    for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
        if table:
            describing.describe(survey, table, ids, previews=True, report=progress)
    configure_app(survey)
    return result


def find_footage(folder: Folder, report: OnProgress) -> tuple[Path, Discovery]:
    root = Path(os.path.normpath(Path(folder).expanduser().absolute()))
    report(Progress("Looking for footage"))
    found = discover(root)
    if found.media:
        return root, found
    if found.inaccessible:
        path, reason = next(iter(found.inaccessible.items()))
        raise MwdError(f"No footage could be reached in {root}. {path}: {reason}")
    if found.other or found.skipped:
        kinds = [f"{count} {suffix}" for suffix, count in found.other.most_common()]
        kinds += [plural(found.skipped, "hidden or companion file")] if found.skipped else []
        raise MwdError(f"There are no videos or stills in {root}, only {', '.join(kinds)}")
    raise MwdError(f"The folder {root} is empty")


def add_files(survey: Survey, root: Path, found: Discovery, report: OnProgress) -> IngestResult:
    videos = survey.videos.dataset if survey.videos else None
    result = IngestResult(videos, survey.images.dataset, root, skipped=found.skipped)
    result.other.update(found.other)
    result.inaccessible.update(found.inaccessible)
    own = f"{survey.work.path}{os.sep}"  # found with the footage if it had lost its mark
    with survey.work.alone("adding files to"):
        for table, kind in ((survey.videos, "video"), (survey.images, "still")):
            paths = [path for path in found.media if kind_of(path) == kind and not str(path).startswith(own)]
            if table is None:
                result.inaccessible.update(dict.fromkeys(paths, "an image dataset cannot hold videos"))
            elif paths:
                unidentified = [sample["_id"] for sample in table.find({F.MEDIA_ID: None}, "_id")]
                describing.describe(survey, table, unidentified, previews=True, report=report)
                _add(survey, table, _by_content(survey, paths, result, report), result)
    return result


def _by_content(
    survey: Survey, paths: list[Path], result: IngestResult, report: OnProgress
) -> dict[str, list[Path]]:
    contents = defaultdict(list)
    ids = counted(survey.work.media_ids.of(paths), report, "Identifying files", total=len(paths))
    for path, media_id in zip(paths, ids, strict=True):
        if isinstance(media_id, OSError):
            result.inaccessible[path] = f"it cannot be read ({media_id.strerror})"
        else:
            contents[media_id].append(path)
    return contents


def _add(survey: Survey, table: Table, contents: dict[str, list[Path]], result: IngestResult) -> None:
    kind = describing.kind_in(table)
    stored = list(table.find(F.ORIGINALS, *_STORED))
    known = {sample.get(F.MEDIA_ID): sample for sample in reversed(stored)}
    content_at = {str(path): media_id for media_id, paths in contents.items() for path in paths}
    moved = [s for s in stored if s.get(F.MEDIA_ID) in contents or any(p in content_at for p in _paths_of(s))]
    elsewhere = [Path(p) for p in {p for sample in moved for p in _paths_of(sample)} - content_at.keys()]
    for path, media_id in zip(elsewhere, survey.work.media_ids.of(elsewhere), strict=True):
        if isinstance(media_id, str):
            content_at[str(path)] = media_id

    changes = {sample["_id"]: _relinked(survey, table, sample, contents, content_at) for sample in moved}
    result.relinked += sum("filepath" in change for change in changes.values())
    table.update(changes)

    # A copy under another name still ties its chapters together, so every path counts.
    recordings: dict[tuple[Path, str], str] = {}
    for media_id, paths in sorted(contents.items(), key=lambda item: item[0] not in known):
        names = [recording_name(path) for path in paths]
        shared = next((recordings[name] for name in names if name in recordings), media_id)
        recordings.update(dict.fromkeys(names, known.get(media_id, {}).get(F.RECORDING) or shared))
    new = {media_id: paths for media_id, paths in contents.items() if media_id not in known}
    new_ids = table.insert(
        [
            describing.identity_fields(kind, paths[0], media_id)
            | {
                "filepath": str(paths[0]),
                "metadata": describing.placeholder_metadata(kind),
                F.PATHS: list(map(str, paths)),
                F.RECORDING: recordings[recording_name(paths[0])],
            }
            for media_id, paths in new.items()
        ]
    )
    result.new_ids += new_ids
    sample_ids = {media_id: sample["_id"] for media_id, sample in known.items()} | dict(
        zip(new, new_ids, strict=True)
    )
    result.samples.update(
        {path: str(sample_ids[media_id]) for media_id, paths in contents.items() for path in paths}
    )


def _paths_of(sample: Document) -> list[str]:
    return [sample["filepath"], *(sample.get(F.PATHS) or [])]


def _relinked(
    survey: Survey,
    table: Table,
    sample: Document,
    contents: dict[str, list[Path]],
    content_at: dict[str, str],
) -> Document:
    """The changes that point a sample at paths which hold its content now."""
    media_id = sample.get(F.MEDIA_ID, "")
    candidates = dict.fromkeys([*_paths_of(sample), *map(str, contents.get(media_id, []))])
    holding = [path for path in candidates if content_at.get(path) == media_id]
    replaced = not holding and sample["filepath"] in content_at
    wanted: Document = {"filepath": holding[0], F.PATHS: holding} if holding else {}
    change = {name: value for name, value in wanted.items() if sample.get(name) != value}
    if "filepath" in change:
        change[F.SOURCE_NAME] = Path(change["filepath"]).name
    if replaced != bool(sample.get(F.REPLACED)):
        change[F.REPLACED] = replaced or None
        if sample.get(F.STATUS) != "failed":
            change[F.SHOWN] = describing.stand_in(survey, describing.kind_in(table), sample | change)
    return change
