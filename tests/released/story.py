"""A little of everything that a lab does, on synthetic footage. `write.py` runs it with an earlier commit's code.

So the modules imported here are that commit's. It leaves the footage, models, work folders and backups, the
database's documents in `database.json`, and in `reported.json` what that commit said of the survey.
"""

import csv
import dataclasses
import itertools
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import fiftyone as fo
import torch
from bson import json_util
from fiftyone import ViewField as F
from PIL import Image

import fiftyone_mwd as mwd
from fiftyone_mwd.model.folder import write_model
from fiftyone_mwd.survey import auditing, blur_editing, review_queues, verdicts
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.training import quick
from tests.identity import synthetic_animals
from tests.support import footage
from tests.support.database import scratch_fiftyone
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.models import write_altered_model, write_tiny_model

NAME = "released-survey"
ANIMAL_FRAMES = {"GX010007.MP4": range(30, 61), "GX020007.MP4": range(10, 21), "swept.mp4": range(40, 51)}
SITES = "folder,site,latitude,longitude,time_zone\n*,Lagoon,-14.6,145.4,UTC+10\ndive,Reef,-14.7,145.5,\n"
BOX = (0.5, 0.2, 0.3, 0.3)
UNDONE_FIELDS = [
    *("mwd_verdict.label", "mwd_verdict.scope", "mwd_verdict.by", "mwd_outcome", "mwd_individual"),
    *("mwd_not_same", "mwd_animal_region", "mwd_animal_direction", "mwd_seen_on", "mwd_encounter"),
]


def write_footage(root):
    for index, (file, frames) in enumerate(
        {"GX010007.MP4": 90, "GX020007.MP4": 60, "swept.mp4": 70, "water.mp4": 30, "murk.mp4": 30}.items()
    ):
        footage.write_video(
            root / "card" / "dive" / file,
            frames,
            animal=ANIMAL_FRAMES.get(file, ()),
            seed=10 * index,
            options={"g": "30", "crf": "30"},
            tags={"creation_time": "2024-07-14T09:30:00Z"},
        )
    for seed, file in enumerate(["animal", "second-animal", "third-animal", "water", "doubt", "unseen"]):
        place = footage.ANIMAL_AT if "animal" in file else None
        footage.write_still(root / "card" / f"{file}.jpg", place, seed=seed)
    shutil.copyfile(root / "card" / "water.jpg", root / "card" / "water_copy.jpg")
    write_class_folders(root / "card" / "labelled", 12)
    synthetic_animals.write_catalogue(root / "card" / "known", range(3), days=(1, 2))
    for animal in (1, 9):
        synthetic_animals.photo_of(animal, root / "card" / "new", day=5, direction=200)
    for photo in (root / "card").rglob("animal-*.jpg"):
        Image.open(photo).reduce(2).save(photo, quality=60)


def write_coarse_model(folder):
    """The tiny model with few distinct weights, which compress. Training uses it in place of DINOv2's 88 MB."""
    tiny = write_tiny_model(folder)
    network = tiny.network()
    with torch.no_grad():
        for weights in (weights for weights in network.parameters() if weights.dim() == 4):
            step = weights.std() / 2
            weights.copy_((weights / step).round() * step)
    shutil.rmtree(folder)
    coarse = write_model(network, tiny.card, folder)
    quick._card, quick.pretrained_network = lambda size: coarse.card, lambda card: coarse.network()
    return coarse


def named(dataset, file):
    view = dataset.match(F("mwd_source_name") == file).match(F("mwd_origin") != "negative")
    assert len(view), file
    return view


def work_as(person):
    os.environ["MWD_REVIEWER"] = person


def review(videos, images, card):
    survey = Survey.of(videos)
    work_as("first")
    mwd.import_labels(videos, card / "labelled")
    mwd.mark(named(videos, "GX010007.MP4").to_clips("mwd_sightings"), "present")
    mwd.mark(named(videos, "GX010007.MP4"), "empty", frame_numbers=[1, 81])
    mwd.mark(named(videos, "GX020007.MP4"), "present")
    mwd.mark(named(videos, "water.mp4"), "empty")
    mwd.mark(named(images, "animal.jpg"), "present")
    mwd.mark(named(images, "doubt.jpg"), "present")
    mwd.mark(named(images, "water.jpg"), "present")
    mwd.undo(videos)
    mwd.spawn_negatives(named(images, "animal.jpg"), regions=[BOX])
    work_as("second")
    mwd.mark(named(videos, "murk.mp4"), "unusable")
    mwd.mark(named(images, "doubt.jpg"), "empty")
    mwd.mark(named(images, "doubt.jpg"), None)
    mwd.mark(named(images, "third-animal.jpg"), "present")
    assert mwd.spawn_negatives(named(images, "third-animal.jpg")).proposed
    blur_editing.accept(survey, named(images, "second-animal.jpg").first().id, [BOX])
    named(images, "water.jpg").tag_samples("FP")
    named(videos, "swept.mp4").tag_labels("FN", "frames.mwd_heatmap")
    assert mwd.collect_tags(videos).unconfirmed


def identify(images, card):
    work_as("first")
    mwd.import_names(images, card / "known" / "names.csv")
    mwd.rename_individual(images, "animal 0", "Ada")
    mwd.locate_animal(named(images, "animal-1-day-5.jpg"), region=(0.25, 0.2, 0.5, 0.6), direction=200)
    mwd.match(images.match(F("mwd_source_name").ends_with("day-5.jpg")), method="sift", low_scores=True)
    mwd.name_individual(named(images, "animal-1-day-5.jpg"), "animal 1")
    mwd.merge_individuals(images, "animal 2", into="Ada")
    mwd.undo_naming(images)
    mwd.mark(named(images, "animal-1-day-5.jpg"), "present")
    mwd.split_individual(named(images, "animal-2-day-2.jpg"), "Bo")
    work_as("second")
    mwd.rule_out_individual(named(images, "animal-9-day-5.jpg"), "Ada")


def audit(videos):
    dives = videos.match(F("mwd_source_name").starts_with("GX"))
    mwd.audit(dives, size=8, seed=0)
    survey = Survey.of(videos)
    for sample in survey.images.with_ids(auditing.waiting_for_audit(survey)):
        present = sample["mwd_frame_number"] - 1 in ANIMAL_FRAMES[sample["mwd_source_name"]]
        verdicts.record(
            survey, [(sample["_id"], "present" if present else "empty")], via="audit", by="auditor"
        )
    return mwd.audit(dives, size=8)


def add_own_things(videos, images):
    videos.set_values("site", ["reef", "reef", "wreck", "wreck", "lagoon"])
    named(images, "unseen.jpg").set_values("note", ["=ünusual"])
    video = named(videos, "GX010007.MP4").first()
    video.frames[11]["note"] = "on a scored frame"
    video.mwd_sightings.detections[0].tags.append("calf")
    video.save()
    videos.description = "A synthetic trip"
    videos.save_view("Reef", videos.match(F("site") == "reef"))


def use_own_photos(root, model):
    """A user's own image dataset, which has no companion."""
    photos = fo.Dataset.from_images(
        sorted(map(str, (root / "card").glob("*animal.jpg"))), name=f"{NAME}-photos"
    )
    photos.persistent = True
    mwd.score(photos, model=model)
    mwd.mark(photos.limit(2), "present", by="first")
    mwd.name_individual(photos.limit(1), "Cy", by="first")


def samples_of(dataset):
    dataset.reload()
    heatmaps = [field for field in dataset.get_field_schema() if field.endswith("_heatmap")]
    return {sample.id: sample.to_dict() for sample in dataset.exclude_fields(heatmaps)}


def undone_fields(images):
    pictures = images.match(F("mwd_origin") != "negative")
    return {
        sample_id: dict(zip(UNDONE_FIELDS, values, strict=True))
        for sample_id, *values in zip(*pictures.values(["id", *UNDONE_FIELDS]), strict=True)
    }


def states_while_undoing(images, person):
    """Those commits had an undo for verdicts and one for names. Each step here takes the later of the two."""
    entries = (
        (entry["at"], entry["action"], undo)
        for field, undo in (("mwd_history", mwd.undo), ("mwd_identity_history", mwd.undo_naming))
        for entry in itertools.chain(*filter(None, images.values(field)))
        if entry["by"] == person and not entry.get("undone_at")
    )
    states = []
    for _, action, undo in sorted(set(entries), key=lambda entry: entry[:2], reverse=True):
        assert undo(images, by=person).action == action
        states.append(undone_fields(images))
    return states


def exported(videos, root, rows):
    path = mwd.export(videos, "csv", root / "exports" / f"{rows}.csv", rows=rows).path
    with path.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def database():
    connection = fo.core.odm.get_db_conn()
    fo.delete_non_persistent_datasets()
    return {
        name: {"documents": list(connection[name].find()), "indexes": list(connection[name].list_indexes())}
        for name in sorted(set(connection.list_collection_names()) - {"config"})
    }


def renew_checksums(backup):
    """The listings' paths to the footage now begin with the mark. Format 1 has no checksums."""
    manifest = json.loads((backup / "backup.json").read_text())
    if "checksums" in manifest:
        from fiftyone_mwd.survey.backup_format import checksum

        manifest["checksums"] = {file: checksum(backup / file) for file in manifest["checksums"]}
        (backup / "backup.json").write_text(json.dumps(manifest, indent=2))


def main(root, root_mark):
    def keep(value, file):
        text = json_util.dumps(value, json_options=json_util.CANONICAL_JSON_OPTIONS, default=str)
        (root / file).write_text(text)

    assert Path(mwd.__file__).is_relative_to(Path.cwd()), "this is not the earlier commit's code"
    torch.set_num_threads(1)
    fo.config.default_dataset_dir = str(root / "datasets")
    write_footage(root)
    card, tiny = root / "card", write_coarse_model(root / "models" / "tiny")
    scored = mwd.sort(card, name=NAME, model=tiny, target="disc", work_dir=root / "work").scored
    videos, images = scored.videos, scored.images
    if hasattr(mwd, "import_deployments"):  # it came after 0.2.0
        (root / "sites.csv").write_text(SITES)
        mwd.import_deployments(videos, root / "sites.csv")
    review(videos, images, card)
    mwd.train(videos, settings=SMALL_QUICK, pool=0, out=root / "models" / "trained")
    mwd.score(videos)
    mwd.score(
        videos, model=write_altered_model(tiny, root / "models" / "bold", bias=1, name="bold"), field="bold"
    )
    identify(images, card)
    audited = audit(videos)
    add_own_things(videos, images)
    use_own_photos(root, tiny)
    work_as("first")
    review_queues.open_queue(Survey.of(videos), "misses", lambda: videos, redraw=False)
    review_queues.remember_position(Survey.of(videos), "misses", 2)
    query = named(images, "animal-1-day-5.jpg").first().id
    reported = {
        "queue": review_queues.open_queue(Survey.of(videos), None, lambda: videos, redraw=False),
        "audit": {name: getattr(audited, name) for name in ("model_name", "frames", "drawn", "answered")},
        "recall": dataclasses.asdict(audited.estimate.recall),
        "rounds": [one.model_dump(mode="json") for one in mwd.rounds(videos)],
        "evaluation": mwd.evaluate(videos, compare=0).reviewed.as_dict(),
        "waiting": list(map(str, mwd.collect_tags(videos).unconfirmed)),
        "captures": mwd.capture_history(images).captures,
        "similar": images.sort_by_similarity(query, k=3, brain_key="mwd_identity").values("id"),
        "tables": {rows: exported(videos, root, rows) for rows in ("files", "sightings", "frames")},
        "models": {folder.name: mwd.load_model(folder).id for folder in (root / "models").iterdir()},
        "verdicts": mwd.backup(videos, root / "backup").verdicts,
        "videos": samples_of(videos),
        "images": samples_of(images),
    }
    keep(database(), "database.json")
    shutil.copytree(root / "work", root / "work-before-undo")
    reported["undone"] = {
        "nothing": undone_fields(images),
        **{person: states_while_undoing(images, person) for person in ("second", "first")},
    }
    keep(reported, "reported.json")
    for folder in ("work", "exports", "work-before-undo/cache"):
        shutil.rmtree(root / folder)
    (root / "work-before-undo").rename(root / "work")
    for listing in root.rglob("*.json*"):
        listing.write_text(listing.read_text().replace(str(root), root_mark))
    renew_checksums(root / "backup")
    for memo in root.rglob("media-ids.sqlite"):
        with closing(sqlite3.connect(memo, isolation_level=None)) as ids:
            ids.execute("UPDATE ids SET path = replace(path, ?, ?)", (str(root), root_mark))
            ids.execute("VACUUM")


if __name__ == "__main__":
    with scratch_fiftyone():
        os.environ["MWD_CACHE_DIR"] = str(Path.cwd() / "cache")
        main(Path(sys.argv[1]), sys.argv[2])
