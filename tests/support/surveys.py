"""Asking a survey what it would tell its user."""

import uuid

import fiftyone as fo
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.answers.answering import answer
from fiftyone_mwd.survey.audit.auditing import waiting_for_audit
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support.commands import read_csv


def named(dataset, name):
    return dataset.match(F("mwd_source_name") == name)


def still(images, name):
    return named(images, name).match(F("mwd_origin") == "still")


def export(samples, format, folder, **options):
    return mwd.export(samples, format, folder / "exports" / uuid.uuid4().hex, **options)


def rows(samples, folder, kind="files", **options):
    return read_csv(export(samples, "csv", folder, rows=kind, **options).path)


def calls(samples, folder, **options):
    return {row["file"].rpartition("/")[2]: row["call"] for row in rows(samples, folder, **options)}


def reasons_to_keep(samples, folder, **options):
    """By file name. An original that is offered as free has the empty text."""
    listed = read_csv(export(samples, "clips", folder, pad_seconds=0.2, **options).path / "originals.csv")
    assert all(row["bytes_saved"] == "0" for row in listed if row["keep_because"])
    return {row["original"].rpartition("/")[2]: row["keep_because"] for row in listed}


def answer_the_audit(samples, has_animal, **options):
    """`has_animal` takes a file's name and a time."""
    mwd.audit(samples, seed=0, **options)
    survey = open_survey(samples)
    asked = survey.images.with_ids(waiting_for_audit(survey))
    labels = [(image.id, has_animal(image.name, image.seconds)) for image in asked]
    answers = [(sample_id, "present" if present else "empty") for sample_id, present in labels]
    answer(survey, answers, overwrite=True, via="audit", by="auditor")
    return mwd.audit(samples, **options)


def verdicts(images):
    images = fo.load_dataset(images) if isinstance(images, str) else images
    columns = ["mwd_source_name", "mwd_verdict.scope", "mwd_verdict.label"]
    return sorted(zip(*images.exists("mwd_verdict.label").values(columns), strict=True))
