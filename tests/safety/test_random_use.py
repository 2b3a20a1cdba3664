"""Seeded sequences of everything that a lab does, checked against a plain record of what people said."""

import random
import shutil
from collections import defaultdict

import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app.overview import overview
from fiftyone_mwd.survey.store.active_model import RunKey
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage
from tests.support.commands import read_csv
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.surveys import answer_the_audit, export, named, rows, still

STEPS = 32
ANIMAL_FRAMES = {"early.mp4": range(10, 31), "late.mp4": range(60, 81), "water.mp4": ()}
STILLS = ("animal.jpg", "water.jpg")
PEOPLE = ("first", "second")


class Lab:
    """A subject is a file's name with None for a still, "whole" for a video, or a frame's number."""

    def __init__(self, seed, name, model, folder, monkeypatch):
        self.random, self.name, self.folder, self.card = random.Random(seed), name, folder, folder / "card"
        self.monkeypatch = monkeypatch
        for index, (file, animal) in enumerate(ANIMAL_FRAMES.items()):
            footage.write_video(self.card / file, 90, animal=animal, seed=40 * index)
        footage.write_still(self.card / "animal.jpg", footage.ANIMAL_AT, seed=1)
        footage.write_still(self.card / "water.jpg", seed=2)
        mwd.import_labels(name, write_class_folders(folder / "labelled", 12), by="importer")
        scored = mwd.sort(self.card, name=name, model=model).scored
        self.videos, self.images = scored.videos, scored.images
        self.said, self.last_words, self.waiting = {}, defaultdict(dict), set()
        self.imported = self.stored()
        self.model, self.thresholds, self.audited_under = "tiny", {"tiny": 0.5}, []
        self.names = {model.id: "tiny"}
        self.trainings = 0

    def stored(self):
        columns = ["mwd_source_name", "mwd_verdict.scope", "mwd_frame_number", "mwd_verdict.label"]
        found = zip(*self.images.exists("mwd_verdict.label").values(columns), strict=True)
        pairs = [
            ((file, "whole" if scope == "video" else number), label) for file, scope, number, label in found
        ]
        assert len(dict(pairs)) == len(pairs), "one verdict for each subject"
        return dict(pairs)

    def hears(self, subject, label, person):
        self.said[subject] = self.last_words[subject][person] = label

    def someone(self):
        person = self.random.choice(PEOPLE)
        self.monkeypatch.setenv("MWD_REVIEWER", person)
        return person

    def subject(self, *, frames=True):
        file = self.random.choice([*ANIMAL_FRAMES, *STILLS])
        return file, None if file in STILLS else self.random.choice(["whole", *([21, 71] if frames else ())])

    def samples(self, subject):
        return still(self.images, subject[0]) if subject[1] is None else named(self.videos, subject[0])

    def mark(self, subject, label, person):
        numbers = [subject[1]] if isinstance(subject[1], int) else None
        if mwd.mark(self.samples(subject), label, frame_numbers=numbers).count:
            self.hears(subject, label, person)

    def answer(self):
        self.mark(
            self.subject(),
            self.random.choice(["present", "empty", "empty", "unusable", None]),
            self.someone(),
        )

    def tag(self):
        subject, person = self.subject(frames=False), self.someone()
        tag, label, opposite = self.random.choice([("FN", "present", "empty"), ("fp", "empty", "present")])
        self.samples(subject).tag_samples(tag)
        if self.random.random() < 0.5:
            self.mark(subject, opposite, person)  # while the tag still lies there
        else:
            self.hears(subject, label, person)
        mwd.collect_tags(self.name)

    def slip(self):
        """The tagger, or the form, with nothing selected."""
        file = self.random.choice(list(ANIMAL_FRAMES))
        if len(named(self.videos, file).first().frames) > 1:
            named(self.videos, file).tag_labels("FN", "frames.mwd_heatmap")
            self.waiting.add(file)
        with pytest.raises(mwd.MwdError, match="would replace"):
            mwd.mark(self.images, "unusable")
        mwd.collect_tags(self.name)

    def discard_slips(self):
        self.images.tag_samples("FP")
        mwd.collect_tags(self.name, confirm=False)
        self.waiting.clear()

    def sort(self):
        def unplug(progress):
            if progress.stage == "Scoring" and self.card.exists():
                self.move_the_drive()

        every, drive_goes = self.random.choice([5, 10, 10, 45]), self.random.random() < 0.25
        mwd.score(self.name, every=every, **({"progress": unplug} if drive_goes else {}))
        assert None not in self.videos.values("mwd_prob"), "earlier scores stay"

    def move_the_drive(self):
        away = self.folder / "away"
        shutil.move(*((self.card, away) if self.card.exists() else (away, self.card)))

    def threshold(self):
        self.thresholds[self.model] = self.random.choice([0.2, 0.45, 0.7])
        mwd.apply_threshold(self.name, self.thresholds[self.model])

    def train(self):
        if self.trainings < 2:
            self.trainings += 1
            trained = mwd.train(self.name, settings=SMALL_QUICK, pool=0, seed=self.trainings).round
            self.model = self.names[trained.model_id] = f"round {trained.number}"
            self.thresholds[self.model] = trained.threshold

    def audit(self):
        if self.card.exists() and set(self.models().values()) == {self.model}:
            result = answer_the_audit(
                self.videos.view(), lambda file, seconds: round(30 * seconds) in ANIMAL_FRAMES[file]
            )
            audited = self.images.match({"mwd_verdict.via": "audit"})
            for file, number, label in zip(
                *audited.values(["mwd_source_name", "mwd_frame_number", "mwd_verdict.label"]), strict=True
            ):
                self.hears((file, number), label, "auditor")
            if result.estimate and result.estimate.recall and result.estimate.recall.low >= 0.9:
                self.audited_under.append((self.model, self.thresholds[self.model]))

    def runs(self):
        return dict(
            zip(
                self.videos.values("mwd_source_name"),
                map(RunKey.parse, self.videos.values("mwd_run")),
                strict=True,
            )
        )

    def models(self):
        return {file: self.names[run.model_id] for file, run in self.runs().items()}

    def check_the_answers(self):
        assert self.stored() == self.imported | {
            subject: label for subject, label in self.said.items() if label
        }

    def check_the_figures(self):
        models, scores = (
            self.models(),
            dict(zip(*self.videos.values(["mwd_source_name", "mwd_prob"]), strict=True)),
        )
        sighted = {file for file, model in models.items() if scores[file] >= self.thresholds[model]}
        self.videos.reload()
        assert set(self.videos.load_saved_view("Sightings").values("mwd_source_name")) == sighted
        own = [self.videos.match({"mwd_source_name": file}) for file in models if models[file] == self.model]
        shown = overview(open_survey(self.name))
        assert (shown["model"]["name"], shown["model"]["threshold"]) == (
            self.model,
            self.thresholds[self.model],
        )
        assert shown["sightings"] == sum(video.count("mwd_sightings.detections") for video in own)

    def export(self):
        models, runs = self.models(), self.runs()
        for row in rows(self.videos.view(), self.folder, root=self.card):
            file = row["file"]
            assert row["model"] == models[file]
            if any(
                label in ("present", "unusable") for (name, _), label in self.said.items() if name == file
            ):
                assert (row["call"], row["decided_by"]) == ("present", "person")
            if (row["call"], row["decided_by"]) == ("empty", "model"):
                assert models[file] == self.model and runs[file].every <= 10 and file not in self.waiting
        out = export(self.videos.view(), "clips", self.folder, root=self.card, pad_seconds=0).path
        clips = read_csv(out / "manifest.csv")
        for file in (row["original"] for row in read_csv(out / "originals.csv") if not row["keep_because"]):
            by_audit = any(
                m == models[file] == self.model and t >= self.thresholds[m] for m, t in self.audited_under
            )
            assert self.said.get((file, "whole")) == "empty" or (by_audit and runs[file].every <= 10)
            assert self.card.exists() and file not in self.waiting
            spans = [
                (float(c["start_seconds"]), float(c["end_seconds"])) for c in clips if c["original"] == file
            ]
            for (name, part), words in self.last_words.items():
                if name == file and {"present", "unusable"} & set(words.values()):
                    assert part != "whole" or (spans and self.said[name, part] not in (None, "empty"))
                    assert part == "whole" or any(a - 0.02 <= (part - 1) / 30 <= b + 0.02 for a, b in spans)


@pytest.mark.parametrize("seed", range(3))
def test_no_answer_is_lost_no_figure_mixes_models_and_nothing_is_freed_unproven(
    seed, name, validated, tmp_path, monkeypatch
):
    lab = Lab(seed, name, validated, tmp_path, monkeypatch)
    weights = {
        lab.answer: 9,
        lab.tag: 3,
        lab.slip: 1,
        lab.discard_slips: 1,
        lab.sort: 3,
        lab.move_the_drive: 1,
    }
    weights |= {lab.threshold: 2, lab.train: 1, lab.audit: 1, lab.export: 4}
    # Every kind of step comes up in every sequence.
    steps = [*weights, *lab.random.choices(list(weights), list(weights.values()), k=STEPS - len(weights))]
    lab.random.shuffle(steps)
    for step in [*steps, lab.export]:
        print(step.__name__)
        step()
        lab.check_the_answers()
        lab.check_the_figures()
