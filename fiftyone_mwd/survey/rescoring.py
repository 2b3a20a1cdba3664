"""After a round: new scores for the images and a bounded pool of frames, and not for the season."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from bson import ObjectId
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.stills import damage_of
from fiftyone_mwd.model.backends import TorchBackend
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.scoring.records import FileScores, as_bytes, peaks_of
from fiftyone_mwd.survey import describing, frames
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import label_of, refresh_outcomes
from fiftyone_mwd.survey.outputs import RunKey
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, picture_paths
from fiftyone_mwd.survey.queues import as_samples, most_instructive
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.queue import PeakEmbeddings, value_of

MOST_UNREVIEWED_IMAGES = 2000
_SAMPLES_PER_WRITE = 200


def top_up_pool(survey: Survey, fields: F.OutputFields, size: int, report: OnProgress) -> None:
    """Pulls frames until `size` unreviewed candidates wait in the images dataset."""
    room = size - survey.images.count({F.CANDIDATE: True, F.VERDICT: None})
    if room > 0 and survey.videos and survey.output(fields.prefix):
        as_samples(survey, most_instructive(survey, fields, room, new_frames_only=True), report)


def images_to_rescore(survey: Survey, fields: F.OutputFields, report: OnProgress) -> list[Document]:
    """Everything reviewed or pulled as a candidate, and of a season's stills those most in doubt."""
    output = survey.output(fields.prefix)
    samples = list(survey.images.find({}, F.VERDICT, F.ORIGIN, F.CANDIDATE, fields.prob))
    certain = [s for s in samples if label_of(s) or s.get(F.CANDIDATE) or s.get(F.ORIGIN) == "negative"]
    certain_ids = {sample["_id"] for sample in certain}
    others = [sample for sample in samples if sample["_id"] not in certain_ids]
    if output and len(others) > MOST_UNREVIEWED_IMAGES:
        others.sort(
            key=lambda s: (
                -value_of(
                    output.most_doubtful if s.get(fields.prob) is None else s[fields.prob],
                    output.most_doubtful,
                )
            )
        )
    ids = [sample["_id"] for sample in certain + others[:MOST_UNREVIEWED_IMAGES]]
    describing.describe(survey, survey.images, ids, previews=True, report=report)
    return survey.images.with_ids(ids, *PICTURE_FACTS, "metadata", f"{fields.heatmap}._id")


def rescore(
    survey: Survey,
    samples: Sequence[Document],
    model: Model,
    fields: F.OutputFields,
    device: str,
    report: OnProgress,
) -> int:
    """Returns how many of the samples could be read."""
    paths = picture_paths(survey, samples, report)
    samples = [sample for sample in samples if sample["_id"] in paths]
    examples = [Example(sample[F.MEDIA_ID], paths[sample["_id"]]) for sample in samples]
    run, count = str(RunKey(model.id, "float32")), 0
    looks: dict[str, np.ndarray] = {}
    scored = zip(samples, _heatmaps(survey, examples, model, device, report), strict=True)
    for batch in iter_batches(
        counted(scored, report, "Rescoring", total=len(samples), unit="pictures"), _SAMPLES_PER_WRITE
    ):
        changes = {}
        for sample, (heatmap, look) in batch:
            if heatmap is not None:
                scores = FileScores(
                    "",
                    "done",
                    probabilities=heatmap.max()[None],
                    heatmaps=as_bytes(heatmap[None]),
                    peaks=peaks_of(heatmap[None]),
                )
                change = frames.picture_fields(scores, 0, fields, size=frames.size_of(sample))
                change |= {fields.run: run, **_status(sample, paths[sample["_id"]])}
                changes[sample["_id"]] = frames.keep_heatmap_tags(change, sample, fields)
                looks |= {} if look is None else {sample[F.MEDIA_ID]: look}
        survey.images.update(changes)
        count += len(changes)
    PeakEmbeddings(survey.work.cache, model.id).add(looks)
    refresh_outcomes(survey, [sample["_id"] for sample in samples])
    return count


def score_unscored_frames(survey: Survey, ids: Iterable[str | ObjectId]) -> None:
    """A frame between the scored ones needs a score of its own, or its verdict would be neither a hit nor a miss."""
    fields, output = F.OutputFields(), survey.output()
    samples = survey.images.with_ids(ids, *PICTURE_FACTS, "metadata", fields.prob)
    unscored = [s for s in samples if s.get(F.ORIGIN) in ("frame", "negative") and s.get(fields.prob) is None]
    if output and unscored:
        with suppress(MwdError):  # without its model, the frame waits for the next scoring run
            rescore(survey, unscored, output.load_model(), fields, "cpu", silent)


def _status(sample: Document, path: Path) -> Document:
    """Training accepts a picture that is cut short, and our copy of a still says nothing of the original."""
    if sample.get(F.STATUS) or path != Path(sample["filepath"]):
        return {}
    damage = damage_of(path)
    return {F.STATUS: "partial" if damage else "done", F.ERROR: damage}


def _heatmaps(
    survey: Survey, examples: Sequence[Example], model: Model, device: str, report: OnProgress
) -> Iterator[tuple[np.ndarray | None, np.ndarray | None]]:
    """Each picture's heatmap and look. A picture that cannot be read has neither, and stays stale."""
    from fiftyone_mwd.training import quick  # brings in torch, which marking seldom needs
    from fiftyone_mwd.training.cache import picture_batches

    size = model.card.preprocessing.size
    if quick.is_quick(model.card):
        features, head = quick.feature_cache(survey.work.cache, size, device), quick.Head.of(model)
        features.fill(examples, report, skip_unreadable=True)
        for example in examples:
            yield head.heatmap_and_embedding(features[example]) if example in features else (None, None)
        return
    backend = TorchBackend(model, device)
    for some in iter_batches(examples, backend.batch_size):
        heatmaps: dict[Example, np.ndarray] = {}
        for batch, pictures in picture_batches(some, size, skip_unreadable=True):
            heatmaps |= dict(zip(batch, backend.predict(pictures)[1], strict=True))
        yield from ((heatmaps.get(example), None) for example in some)
