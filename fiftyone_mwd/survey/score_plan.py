"""Working out what is left to score."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.describing import kind_in
from fiftyone_mwd.survey.frames import VIDEO_FACTS
from fiftyone_mwd.survey.outputs import Output, RunKey
from fiftyone_mwd.survey.places import output_for, stored_sheet
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table

_IMAGE_FACTS = ("filepath", "metadata", F.MEDIA_ID, F.STATUS, F.REPLACED, F.BROWSER_READY, F.ORIGIN)


@dataclass
class Plan:
    """`samples` holds each job's samples, which are several where a dataset lists one content twice."""

    jobs: list[ScoringJob] = field(default_factory=list)
    samples: dict[str, list[Document]] = field(default_factory=lambda: defaultdict(list))
    outputs: dict[str, Output] = field(default_factory=dict)
    """The stride and gap for each job, which differ for a time-lapse."""
    offline: list[Document] = field(default_factory=list)


def plan_scoring(
    survey: Survey,
    table: Table,
    ids: Sequence[ObjectId],
    fields: F.OutputFields,
    output: Output,
    *,
    exact: bool,
    finer_will_do: bool,
) -> Plan:
    """`exact` asks for float32, so that scores of a lower precision do not count as finished."""
    kind, plan, unfinished = kind_in(table), Plan(), []
    sheet = stored_sheet(survey)
    facts = VIDEO_FACTS if kind == "video" else (*_IMAGE_FACTS, f"{fields.heatmap}._id")
    for sample in table.with_ids(ids, *facts, fields.run):
        run = RunKey.parse(sample[fields.run]) if sample.get(fields.run) and sample.get(F.STATUS) else None
        every = output_for(sample, output, sheet).every if kind == "video" else None
        if run and run.model_id == output.model_id and (not exact or run.precision == "float32"):
            is_finer = finer_will_do and sample[F.STATUS] != "failed" and (run.every or 0) < (every or 0)
            if run.every == every or is_finer:
                continue
        if sample.get(F.BROWSER_READY) is not None:
            unfinished.append(sample)
        elif sample.get(F.STATUS) != "failed":  # its header could not be reached
            plan.offline.append(sample)

    found = survey.work.media_ids.of([Path(sample["filepath"]) for sample in unfinished])
    for sample, content in zip(unfinished, found, strict=True):
        made_by_us = sample.get(F.ORIGIN) in ("frame", "negative")
        if isinstance(content, OSError) or not (made_by_us or content == sample[F.MEDIA_ID]):
            plan.offline.append(sample)
            continue
        if sample[F.MEDIA_ID] not in plan.samples:
            own = plan.outputs[sample[F.MEDIA_ID]] = (
                output_for(sample, output, sheet) if kind == "video" else output
            )
            plan.jobs.append(_job(survey, sample, own.every if kind == "video" else None))
        plan.samples[sample[F.MEDIA_ID]].append(sample)
    return plan


def _job(survey: Survey, sample: Document, every: int | None) -> ScoringJob:
    key, path = sample[F.MEDIA_ID], Path(sample["filepath"])
    if every is None:
        shown, original = sample[F.BROWSER_READY], sample[F.ORIGIN] == "still"
        preview = None if shown else survey.work.preview(key)
        return ScoringJob(key, path, "still", browser_can_show=shown, preview=preview, is_original=original)
    metadata = sample["metadata"]
    return ScoringJob(
        key, path, "video", metadata["duration"], math.ceil(metadata["total_frame_count"] / every)
    )
