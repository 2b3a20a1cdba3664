"""The `spawn_negatives` verb: copies of positives with the animals blurred out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.stills import read_still, write_jpeg
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey.answers.history import commit, editing, new_stamp
from fiftyone_mwd.survey.answers.negative_samples import answer_negative
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.tags import collect_survey_tags
from fiftyone_mwd.survey.answers.verdicts import require_few_replaced
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.labels import Negative
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields, Scores
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.blurring import Outline, blur_out, outline_of, propose_outlines
from fiftyone_mwd.training.examples import blurred_key

REGION_LABELS = (fo.Detection, fo.Detections, fo.Polyline, fo.Polylines)


@dataclass
class NegativesResult:
    accepted: list[str] = field(default_factory=list)
    """The sample ids of negatives that will train."""
    proposed: list[str] = field(default_factory=list)
    """Those that train only once a person has marked them empty."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many pictures got none, for each reason."""

    def __str__(self) -> str:
        parts = [f"Made {plural(len(self.accepted), 'negative')}."]
        if self.proposed:
            parts.append(
                f"Proposed {len(self.proposed):,}: open the view Proposed negatives "
                "and mark as empty those that show no animal."
            )
        return " ".join([*parts, *(f"Skipped {count:,} {reason}." for reason, count in self.skipped.items())])


def spawn_negatives(
    samples: Samples,
    *,
    regions: str | Sequence[Any] | None = None,
    overwrite: bool = False,
    field: str = DEFAULT_FIELD,
    by: str | None = None,
    progress: OnProgress = silent,
) -> NegativesResult:
    """Makes, for each picture marked present, a full-size copy without its animals, replacing any earlier one.

    `regions` names a field of detections or polylines, or lists boxes (x, y, width, height) and polygons in
    0..1. By default they are the picture's `mwd_regions`, or else proposed from the heatmap. A call that
    would replace the regions of five pictures or more needs `overwrite`.
    """
    collection, fields, result = as_collection(samples), ScoreFields(field), NegativesResult()
    survey, within = prepare(collection, progress)
    if root_dataset(collection).media_type != "image":
        raise MwdError(f"Negatives are made from pictures. Open {survey.images.dataset.name}.")
    name = regions if isinstance(regions, str) else Image.regions.name
    if survey.images.label_type(name) not in REGION_LABELS:
        raise MwdError(f"{regions!r} is not a field of detections or polylines")
    drawn = None if regions is None or isinstance(regions, str) else tuple(map(outline_of, regions))
    collect_survey_tags(survey, by=by)
    present, table = Resolver(survey).with_an_animal, survey.images.plus(Image.regions, name, fields.heatmap)
    # Every animal must go, so regions come from the whole sample and not from what a view's filter leaves.
    marked = [one for one in table.within(within, Q.REAL & Q.marked("present")) if one.media_id in present]
    outlines = {image: image.outlines(name) if drawn is None else drawn for image in marked}
    redrawn = sum(bool(image.regions and new and image.regions != new) for image, new in outlines.items())
    require_few_replaced(redrawn, "region", overwrite=overwrite)
    result.skipped += Counter({"not marked present": len(table.only().within(within, Q.REAL)) - len(marked)})
    paths = picture_paths(survey, marked, progress)
    blurred = set(table.distinct(Image.source, Q.NEGATIVES & Q.marked("empty")))
    stamp = new_stamp("blur", by, f"the blurring of {plural(len(outlines), 'picture')}")
    for image, own in counted(outlines.items(), progress, "Blurring", unit="pictures"):
        is_proposal = regions is None and not own
        if image.id not in paths:
            result.skipped["not connected or unreadable"] += 1
        elif is_proposal and image.media_id in blurred:
            result.skipped["with an accepted negative already"] += 1
        elif own := (proposal_for(image.scores(fields)) if is_proposal else own):
            negative = spawn(survey, image, paths[image.id], own, stamp, accepted=not is_proposal)
            (result.proposed if is_proposal else result.accepted).append(negative)
        else:
            result.skipped["without a region"] += 1
    return result


def proposal_for(scores: Scores) -> tuple[Outline, ...]:
    return () if (heatmap := scores.heatmap) is None else tuple(propose_outlines(heatmap))


def spawn(
    survey: Survey, image: Image, path: Path, outlines: Sequence[Outline], stamp: Stamp, *, accepted: bool
) -> str:
    """Gives the picture a negative in place of any earlier one, and returns that one's sample id."""
    key, blurred = blurred_key(image.media_id, outlines), blur_out(read_still(path, salvage=True), outlines)
    size, stamp = (blurred.shape[1], blurred.shape[0]), replace(stamp, at=now())
    negative = Negative(sample_id=str(ObjectId()), media_id=key, outlines=tuple(outlines), size=size)
    with editing(survey) as images:
        # First, so that a full disk costs no earlier negative.
        write_jpeg(blurred, survey.work.spare_negative(key), quality=95)
        samples = list(images.having(Image.media_id, [image.media_id]))
        for sample in samples:
            sample.negative = negative if sample.id == image.id else None
            if sample.negative and accepted:
                sample.regions = negative.outlines
                answer_negative(sample, "empty", stamp)
        commit(survey, samples, stamp)
    return negative.sample_id
