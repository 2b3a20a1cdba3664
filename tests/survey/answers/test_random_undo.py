"""Seeded mixes of verdicts, blurs, names and imports, and undo's way back through them."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from tests.support import footage
from tests.support.peoples_work import BOX, OTHER_BOX, blur_in_the_panel, negatives_in, work_in

STEPS = 45
FILES = [f"{letter}.jpg" for letter in "abcd"]
NAMES = ["Ada", "Bo", "Cy", "Di"]
VERDICTS = ["present", "present", "present", "empty", "unusable", None]


@dataclass(eq=False)
class Action:
    person: str
    step: Callable
    values: dict


def changes(before, after):
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


class Lab:
    """Few pictures and few names, so that actions often meet."""

    def __init__(self, seed, name, model, folder):
        self.random, self.card = random.Random(seed), folder / "card"
        for number, file in enumerate(FILES):
            footage.write_still(self.card / file, footage.ANIMAL_AT if number else None, seed=number)
        footage.write_video(self.card / "dive.mp4", 40, animal=range(10, 21))
        scored = mwd.sort(self.card, name=name, model=model, work_dir=folder / "work").scored
        self.videos, self.images, self.work = scored.videos, scored.images, folder / "work"
        weights = {self.mark: 4, self.mark_video: 1, self.judge_negatives: 2, self.spawn: 3, self.blur: 3}
        weights |= {
            self.name: 4,
            self.rule_out: 1,
            self.locate: 1,
            self.rename: 2,
            self.merge: 1,
            self.split: 2,
        }
        weights |= {self.import_labels: 1, self.import_names: 2}
        self.steps = [
            *weights,
            *self.random.choices(list(weights), list(weights.values()), k=STEPS - len(weights)),
        ]
        self.random.shuffle(self.steps)

    def act(self, step):
        """Whether it did anything. A step that is refused must leave everything as it was."""
        before = work_in(self.images)
        try:
            step()
        except mwd.MwdError:
            assert work_in(self.images) == before
        changed = work_in(self.images) != before
        print(step.__name__, changed)
        return changed

    def some(self, view, most=3):
        ids = view.values("id")
        return self.images.select(self.random.sample(ids, min(len(ids), self.random.randint(1, most))))

    def pictures(self, most=3):
        return self.some(self.images.match(F("mwd_origin") != "negative"), most)

    def known_name(self):
        return self.random.choice(self.names_in_use() or NAMES)

    def names_in_use(self):
        return self.images.distinct("mwd_individual") if self.images.has_field("mwd_individual") else []

    def free_name(self):
        return self.random.choice(
            [name for name in [*NAMES, "Ed", "Flo"] if name not in self.names_in_use()] or NAMES
        )

    def mark(self):
        mwd.mark(self.pictures(), self.random.choice(VERDICTS))

    def mark_video(self):
        samples, frames = self.random.choice(
            [(self.videos, None), (self.videos, [11, 31]), (self.videos.to_clips("mwd_sightings"), None)]
        )
        mwd.mark(samples, self.random.choice(VERDICTS), frame_numbers=frames)

    def judge_negatives(self):
        mwd.mark(self.some(negatives_in(self.images), 2), self.random.choice(["empty", "present", None]))

    def spawn(self):
        present = self.some(self.images.match(F("mwd_verdict.label") == "present"))
        mwd.spawn_negatives(present, regions=self.random.choice([None, None, [BOX], [BOX, OTHER_BOX]]))

    def blur(self):
        blur_in_the_panel(self.pictures(1), self.random.choice([BOX, OTHER_BOX]))

    def name(self):
        mwd.name_individual(self.pictures(), self.random.choice([*NAMES, None]), overwrite=True)

    def rule_out(self):
        mwd.rule_out_individual(self.pictures(1), self.known_name())

    def locate(self):
        mwd.locate_animal(
            self.pictures(), region=self.random.choice([BOX, None]), direction=self.random.randint(1, 359)
        )

    def rename(self):
        mwd.rename_individual(self.images, self.known_name(), self.free_name())

    def merge(self):
        mwd.merge_individuals(self.images, self.known_name(), into=self.known_name())

    def split(self):
        mwd.split_individual(
            self.some(self.images.match({"mwd_individual": self.known_name()}), 1), self.free_name()
        )

    def table(self, labels):
        """Of two known files, and one that is new."""
        new = footage.write_still(
            self.card / f"{self.random.random()}.jpg", seed=self.random.randrange(10, 10**6)
        )
        rows = [
            f"{file},{self.random.choice(labels)},2024-06-{self.random.randint(10, 30)}"
            for file in [*self.random.sample(FILES, 2), new.name]
        ]
        (self.card / "table.csv").write_text("\n".join(["file,label,date", *rows]))
        return self.card / "table.csv"

    def import_labels(self):
        mwd.import_labels(self.videos, self.table(["present", "empty"]), overwrite=self.random.random() < 0.5)

    def import_names(self):
        mwd.import_names(self.videos, self.table(NAMES), overwrite=self.random.random() < 0.5)

    def check_the_negatives(self):
        """Each has its file, and is the only one of a picture that is marked present."""
        sources, paths = negatives_in(self.images).values(["mwd_source", "filepath"])
        present = self.images.match(F("mwd_verdict.label") == "present").values("mwd_media_id")
        assert len(set(sources)) == len(sources) and set(sources) <= set(present)
        assert set(map(Path, paths)) == set((self.work / "negatives").glob("*.jpg"))


@pytest.mark.parametrize("seed", range(3))
def test_undo_passes_back_through_every_earlier_state(seed, name, tiny, tmp_path):
    lab, states = Lab(seed, name, tiny, tmp_path), []

    def undo():
        assert mwd.undo(lab.videos).summary
        assert work_in(lab.images) == states.pop()
        lab.check_the_negatives()

    for step in lab.steps:
        before = work_in(lab.images)
        if lab.act(step):
            states.append(before)
        while states and lab.random.random() < 0.2:
            undo()
    assert len(states) > 15
    while states:
        undo()
    assert (mwd.undo(lab.videos).count, work_in(lab.images)) == (0, {})


@pytest.mark.parametrize("seed", range(3, 6))
def test_undo_never_changes_what_another_person_did_later(seed, name, tiny, tmp_path, monkeypatch):
    lab, done = Lab(seed, name, tiny, tmp_path), []

    def undo(action):
        before = work_in(lab.images)
        try:
            assert mwd.undo(lab.videos, by=action.person).count
        except mwd.MwdError:
            assert action.step in (lab.rename, lab.split, lab.merge) and work_in(lab.images) == before
            return
        after, later = work_in(lab.images), done[done.index(action) + 1 :]
        theirs = {key for one in later for key, value in one.values.items() if before.get(key) == value}
        present = set(lab.images.match(F("mwd_verdict.label") == "present").values("mwd_media_id"))
        for sample, field in theirs & changes(before, after).keys():
            follows_the_name = field == "mwd_individual" and action.step in (lab.rename, lab.split)
            lost_its_source = sample in sources and sources[sample] not in present
            assert follows_the_name or lost_its_source or field == "mwd_outcome", (sample, field)
        done.remove(action)
        lab.check_the_negatives()

    sources = {}
    for step in lab.steps:
        person, before = lab.random.choice(["first", "second"]), work_in(lab.images)
        monkeypatch.setenv("MWD_REVIEWER", person)
        if lab.act(step):
            done.append(Action(person, step, changes(before, work_in(lab.images))))
        sources |= zip(*negatives_in(lab.images).values(["id", "mwd_source"]), strict=True)
        others = [action for action in done if action.person != person]
        if others and lab.random.random() < 0.4:
            undo(others[-1])
    for action in done[::-1]:
        undo(action)
    assert (done, work_in(lab.images)) == ([], {})
