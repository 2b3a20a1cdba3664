"""The `spawn_negatives` verb: copies of positives with the animals blurred out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.stills import read_still, write_jpeg
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import picture_truth
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, picture_paths
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document, heatmap_array, root_dataset
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.verdicts import record, remove_negatives, require_few_replaced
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
    field: str = F.DEFAULT_FIELD,
    by: str | None = None,
    progress: OnProgress = silent,
) -> NegativesResult:
    """Makes, for each picture marked present, a full-size copy without its animals, replacing any earlier one.

    `regions` names a field of detections or polylines, or lists boxes (x, y, width, height) and polygons in
    0..1. By default they are the picture's `mwd_regions`, or else proposed from the heatmap. A call that
    would replace the regions of five pictures or more needs `overwrite`.
    """
    collection = as_collection(samples)
    survey, fields = Survey.of(collection), F.OutputFields(field)
    if root_dataset(collection).media_type != "image":
        raise MwdError(f"Negatives are made from pictures. Open {survey.images.dataset.name}.")
    if isinstance(regions, str) and not _holds_regions(survey.images.dataset, regions):
        raise MwdError(f"{regions!r} is not a field of detections or polylines")
    drawn = (
        None if regions is None or isinstance(regions, str) else [outline_of(region) for region in regions]
    )
    collect_survey_tags(survey, by=by)
    # Every animal must go, so regions come from the whole sample and not from what a view's filter leaves.
    name = regions if isinstance(regions, str) else F.REGIONS
    sources = survey.images.with_ids(
        select(survey, collection).images, *PICTURE_FACTS, F.VERDICT, F.REGIONS, name, fields.heatmap
    )
    sources = [source for source in sources if source.get(F.ORIGIN) != "negative"]
    redrawn = (
        (outlines_in(source.get(F.REGIONS)), drawn if drawn is not None else outlines_in(source.get(name)))
        for source in sources
        if picture_truth(source)
    )
    require_few_replaced(
        sum(bool(old and new and old != new) for old, new in redrawn), "region", overwrite=overwrite
    )
    paths, result = (
        picture_paths(survey, [source for source in sources if picture_truth(source)], progress),
        NegativesResult(),
    )
    for source in counted(sources, progress, "Blurring", unit="pictures"):
        outlines = drawn if drawn is not None else outlines_in(source.get(name))
        proposed = regions is None and not outlines
        if not picture_truth(source):
            result.skipped["not marked present"] += 1
        elif source["_id"] not in paths:
            result.skipped["not connected or unreadable"] += 1
        elif proposed and survey.images.count(
            {F.ORIGIN: "negative", F.SOURCE: source[F.MEDIA_ID], F.VERDICT: {"$ne": None}}
        ):
            result.skipped["with an accepted negative already"] += 1
        elif outlines := (proposal_for(source, fields) if proposed else outlines):
            negative = spawn(
                survey, source["_id"], paths[source["_id"]], outlines, accepted=not proposed, by=by
            )
            (result.proposed if proposed else result.accepted).append(str(negative))
        else:
            result.skipped["without a region"] += 1
    return result


def proposal_for(sample: Document, fields: F.OutputFields) -> list[Outline]:
    return propose_outlines(heatmap_array(sample[fields.heatmap])) if sample.get(fields.heatmap) else []


def spawn(
    survey: Survey,
    source_id: ObjectId,
    path: Path,
    outlines: Sequence[Outline],
    *,
    accepted: bool,
    by: str | None,
) -> ObjectId:
    (source,) = survey.images.with_ids([source_id], F.MEDIA_ID, F.SOURCE_NAME, F.RECORDING)
    key = blurred_key(source[F.MEDIA_ID], outlines)
    picture = blur_out(read_still(path, salvage=True), outlines)
    with survey.work.briefly("negatives"):
        earlier = list(survey.images.find({F.ORIGIN: "negative", F.SOURCE: source[F.MEDIA_ID]}, "filepath"))
        write_jpeg(
            picture, survey.work.negative(key), quality=95
        )  # first, so that a full disk costs no earlier one
        document = {
            "filepath": str(survey.work.negative(key)),
            "metadata": {"_cls": "ImageMetadata", "width": picture.shape[1], "height": picture.shape[0]},
            F.MEDIA_ID: key,
            F.ORIGIN: "negative",
            F.SOURCE: source[F.MEDIA_ID],
            F.SOURCE_NAME: source.get(F.SOURCE_NAME),
            F.RECORDING: source.get(F.RECORDING),
            F.BROWSER_READY: True,
            F.REGIONS: _polylines(outlines),
        }
        (negative_id,) = survey.images.insert([document])
        remove_negatives(survey, earlier)
    if accepted:
        survey.images.update({source_id: {F.REGIONS: _polylines(outlines)}})
        record(survey, [(negative_id, "empty")], by=by, via="blur")
    return negative_id


def outlines_in(labels: Document | None) -> list[Outline]:
    """From a stored Detection, Polyline or list of either."""
    if not labels:
        return []
    listed = labels.get("detections") or labels.get("polylines") or [labels]
    boxes = [label["bounding_box"] for label in listed if label.get("bounding_box")]
    return [
        outline_of(region)
        for region in (*boxes, *(shape for label in listed for shape in label.get("points") or []))
    ]


def _polylines(outlines: Sequence[Outline]) -> Document:
    shapes = [fo.Polyline(label="animal", points=[list(outline)], closed=True) for outline in outlines]
    return fo.Polylines(polylines=shapes).to_dict()


def _holds_regions(images: fo.Dataset, name: str) -> bool:
    kind = getattr(images.get_field_schema().get(name), "document_type", None)
    return kind in REGION_LABELS
