"""What the App shows for a file that it cannot show itself, and making that again if it has been deleted."""

from pathlib import Path

from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.footage.connection import is_connected
from fiftyone_mwd.survey.footage.pulling import pulling
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.metadata import PLACEHOLDERS
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import Task, run_all


def set_failed(survey: Survey, file: File, reason: str) -> None:
    file.status, file.error, file.shown = "failed", reason, str(survey.work.notice("Unreadable", reason))
    file.metadata = file.metadata or PLACEHOLDERS[file.kind]
    if isinstance(file, Video):
        file.thumbnail = file.shown


def not_scored_tile(survey: Survey) -> str:
    return str(survey.work.notice("Not scored yet", ""))


def stand_in(survey: Survey, file: File) -> str | None:
    """What the App should show in place of a readable original, or None for the original itself."""
    own = (survey.work.proxy if isinstance(file, Video) else survey.work.preview)(file.media_id)
    if own.exists():
        return str(own)
    if file.is_replaced:
        words = "Another file now lies at its path. Sort its card again."
        return str(survey.work.notice("Not connected", words))
    # A proxy is made when its video is opened.
    return str(own) if isinstance(file, Video) and needs_proxy(file) else None


def needs_proxy(video: Video) -> bool:
    """Browsers stop at damage, so a partial video needs a proxy whatever its format."""
    return video.browser_ready is False or video.status == "partial"


def restore_tiles(survey: Survey, chosen: Selection, report: OnProgress) -> None:
    """As far as their originals are connected."""
    tiles: list[tuple[File, str | None]] = [(v, v.thumbnail) for v in survey.videos.with_ids(chosen.videos)]
    tiles += [(image, image.shown) for image in survey.images.with_ids(chosen.images, Q.has(Image.shown))]
    work: list[Task | None] = []
    for file, tile in ((file, Path(tile)) for file, tile in tiles if tile and not Path(tile).exists()):
        if tile.parent.name == "notices":  # each has its place by its words, so drawing it again is enough
            survey.work.notice("Unreadable", file.error or "")
            stand_in(survey, file)
            not_scored_tile(survey)
        elif isinstance(file, Video):
            work.append(_thumbnail(survey, file, tile))
        elif is_connected(survey, file):
            work.append((tasks.probe, (file.path, file.kind, tile)))
    list(run_all(list(enumerate(filter(None, work))), report, "Making thumbnails"))


def _thumbnail(survey: Survey, video: Video, tile: Path) -> Task | None:
    fields = MAIN_SCORES if survey.model() else survey.score_fields()[0]
    scored = survey.videos.scored_frames(video.id, fields, heatmaps=True)
    if not scored:
        return None
    best = max(scored, key=lambda frame: frame.probability)
    pull = tasks.Pull(best.seconds, survey.work.frame(video.media_id, best.seconds), (tile, best.heatmap))
    return pulling(video, [pull]) if pull.destination.exists() or is_connected(survey, video) else None
