"""Proposing each deployment's time on deck, and bringing what is stored into line with the time that counts."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.deployments.counted import CountedTime, Trims, trim_of
from fiftyone_mwd.deployments.layout import LaidFile, Layout
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.errors import MwdError, some_of
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.progress import OnProgress, Progress, counted, silent
from fiftyone_mwd.scoring.deck_time import time_in_the_water, worth_a_look
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.survey.footage.places import PROPOSALS_KEY, Proposals, stored_proposals, video_deployments
from fiftyone_mwd.survey.scoring.best_frames import renew_pictures, tile_of
from fiftyone_mwd.survey.scoring.sightings import take_stored_scores
from fiftyone_mwd.survey.scoring.species_sightings import renew_species
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection

_VIDEOS_AT_ONCE = 50
_LOOKING = "Looking for time on deck"


def propose_deck_time(
    survey: Survey, fields: ScoreFields, index: Index | None, report: OnProgress = silent
) -> None:
    """After a scoring run. It looks at the deployments of which the index holds more than before, and decodes none."""
    if index and survey.videos.exists and (proposed := _propose(survey, fields, index, report)):
        note = f"Time that seems to be on deck is left out of {some_of(proposed)}. Check it in the Timeline."
        report(Progress(_LOOKING, note=note))
    follow_counted_time(survey, report)


def _propose(survey: Survey, fields: ScoreFields, index: Index, report: OnProgress) -> list[str]:
    """Gives the names of those with a new proposal."""
    runs = {v.media_id: v.scores(fields).run for v in survey.videos.only(Video.media_id, fields.run).find()}
    earlier, places, proposed = stored_proposals(survey), video_deployments(survey), []
    trims, looked_at = dict(earlier.trims), dict(earlier.looked_at)

    def basis(layout: Layout) -> str:
        scored = ((video, runs.get(video.original.media_id)) for video in layout.videos)
        facts = [
            (v.original.media_id, v.start_seconds, run and (run.every, run.last_pass)) for v, run in scored
        ]
        return hashlib.sha256(str(facts).encode()).hexdigest()[:12]

    # No camera looks still in a time-lapse.
    layouts = (one for one in places.layouts.values() if one.chapters and one.chapters[0].speed == 1)
    waiting = [one for one in layouts if looked_at.get(one.first.media_id) != basis(one)]
    for layout in counted(waiting, report, _LOOKING, unit="deployments"):
        if not (seen := list(_indexed_frames(index, layout))):
            continue
        videos, times, described = zip(*seen, strict=True)
        start, end = time_in_the_water(np.concatenate(times), Descriptions.joined(described))
        for video in layout.videos:
            trims.pop(video.original.media_id, None)
            if (start, end) != (None, None) and (video.camera or video in videos):  # what was not seen counts
                trims[video.original.media_id] = trim_of(video, start, end)
        looked_at[layout.first.media_id] = basis(layout)
        proposed += [layout] if (start, end) != (None, None) else []
    if looked_at != earlier.looked_at:
        survey.write(PROPOSALS_KEY, Proposals(trims=trims, looked_at=looked_at))
    in_force = Trims(places.trims.corrected, trims)
    return [layout.name for layout in proposed if CountedTime(layout, in_force, None).is_proposed]


def _indexed_frames(index: Index, layout: Layout) -> Iterator[tuple[LaidFile, np.ndarray, Descriptions]]:
    """In order, with their times on the timeline."""
    ends = layout.chapters[0].start_seconds, layout.chapters[-1].end_seconds
    for video in layout.chapters:
        own = index.seconds(key := video.original.media_id)
        wanted = {
            frame_id(key, at): at for at in own[worth_a_look(own + video.start_seconds, *ends)].tolist()
        }
        if found := list(index.pictures(wanted)):
            seconds = np.array([wanted[frame] for frames, _ in found for frame in frames])
            order = seconds.argsort()
            yield (
                video,
                seconds[order] + video.start_seconds,
                Descriptions.joined(part for _, part in found)[order],
            )


def follow_counted_time(survey: Survey, report: OnProgress = silent) -> None:
    """Renews each video of which another part counts now. That part is stored last, so that a rerun resumes."""
    if not survey.videos.exists:
        return
    models = {ScoreFields(field): model for field, model in survey.models().items()}
    videos, renewed = survey.videos.plus(*models), list[Video]()
    with survey.work.lock("scores"):  # a scoring run may be at the same videos
        places, stored = video_deployments(survey), list(videos.find(Q.READABLE & Q.ORIGINALS))
        for video in stored:
            _take_place(video, places)
        changed = [video for video in stored if Video.counted.name in video.previous]
        for some in iter_batches(
            counted(changed, report, "Finding sightings", unit="videos"), _VIDEOS_AT_ONCE
        ):
            for fields, active in models.items():
                take_stored_scores(survey, fields, dict(_rules(survey, some, fields, active)))
            videos.save(some)
            renewed += some
        videos.save(stored)
    for fields, active in models.items() if renewed else ():
        renew_species(survey, fields, report)
        for video in renewed:
            tile_of(survey, video, video.scores(fields).run, is_final=True).unlink(missing_ok=True)
        with suppress(MwdError):  # the next scoring run draws the tiles that are lacking
            renew_pictures(survey, Selection([video.id for video in renewed], []), fields, active, report)


def _take_place(video: Video, places: Deployments) -> None:
    if video.key in places.originals:
        layout = places.layout_of(video.key)
        file = layout.files[video.key]
        video.deployment, video.deployment_seconds = layout.name, file.start_seconds
        video.counted = places.counted_time(layout).counted(file)


def _rules(
    survey: Survey, videos: Sequence[Video], fields: ScoreFields, active: ActiveModel
) -> Iterator[tuple[Video, ActiveModel]]:
    """Each scored video keeps the model, threshold and gap that its sightings follow."""
    models = survey.remembered_models(fields.prefix)
    for video in videos:
        scores = video.scores(fields)
        if scores.run and scores.probability is not None and (rule := scores.sighting_rule):
            yield video, models.get(scores.run.model_id, active).model_copy(update=rule._asdict())
