"""How often a species that is suggested from its name is right, how pure the groups are, and what it costs."""

import json
import resource
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import fiftyone_mwd as mwd
from benchmarks.common import arguments, machine, rows_of, share
from benchmarks.search import examples_in
from fiftyone_mwd.media.stills import probe_still
from fiftyone_mwd.model.siglip import Siglip
from fiftyone_mwd.progress import silent
from fiftyone_mwd.suggestions.crop_vectors import Crop, CropVectors
from fiftyone_mwd.suggestions.crops import crop_corners
from fiftyone_mwd.suggestions.prompts import Names, Prompts
from fiftyone_mwd.suggestions.ranking import Said, rank
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.teaching.sighted_crops import sighted_in
from fiftyone_mwd.work_folder import WorkFolder
from tests.support.database import scratch_fiftyone

# The eleven are every kind of fish, reptile and mammal in sea-animals.
ELEVEN = {
    "dolphin": Names("dolphin", "Delphinidae"),
    "eel": Names("eel", "Anguilliformes"),
    "fish": Names("fish", "Actinopterygii"),
    "otter": Names("otter", "Lutrinae"),
    "puffers": Names("pufferfish", "Tetraodontidae"),
    "sea_rays": Names("ray", "Batoidea"),
    "seahorse": Names("seahorse", "Hippocampus"),
    "seal": Names("seal", "Pinnipedia"),
    "sharks": Names("shark", "Selachimorpha"),
    "turtle_tortoise": Names("turtle", "Testudines"),
    "whale": Names("whale", "Cetacea"),
}
SEA = ELEVEN | {
    "clams": Names("clam", "Bivalvia"),
    "corals": Names("coral", "Anthozoa"),
    "crabs": Names("crab", "Brachyura"),
    "jelly_fish": Names("jellyfish", "Scyphozoa"),
    "lobster": Names("lobster", "Nephropidae"),
    "nudibranchs": Names("nudibranch", "Nudibranchia"),
    "octopus": Names("octopus", "Octopoda"),
    "penguin": Names("penguin", "Spheniscidae"),
    "sea_urchins": Names("sea urchin", "Echinoidea"),
    "shrimp": Names("shrimp", "Caridea"),
    "squid": Names("squid", "Teuthida"),
    "starfish": Names("starfish", "Asteroidea"),
}
AQUARIUM = [
    *(SEA[kind] for kind in ("fish", "jelly_fish", "penguin", "sharks", "starfish")),
    *(Names("puffin", "Fratercula"), Names("stingray", "Myliobatoidei")),
]
EVERY_PICTURE = 1e-6
"""A threshold that passes them all, so that those which the starter misses count too."""
DRAWS, NAMED = 10, 60


class Sorted:
    """These rows' files as a survey."""

    def __init__(self, rows, scratch, cache, name, **options):
        self.rows, folder = rows, scratch / name
        folder.mkdir()
        for number, row in enumerate(rows):
            shutil.copy(row["path"], folder / f"{number:04}{row['path'].suffix}")
        work = WorkFolder(scratch / f"{name}-work")
        work.create()
        if cache:
            (cache / f"{name}-index").mkdir(parents=True, exist_ok=True)
            work.index.symlink_to(cache / f"{name}-index")
            work.cache.symlink_to(cache)
        mwd.sort(folder, name=name, work_dir=work.path, **options)
        self.name, self.survey = name, open_survey(name)

    def suggest(self, names):
        """Each row's suggestion."""
        result = mwd.suggest_species(self.name, names)
        images = self.survey.images.with_ids(result.suggestions)
        made = {int(Path(path).stem): result.suggestions[str(i.id)] for i in images for path in i.all_paths}
        return [made[number] for number in range(len(self.rows))]

    def crops(self):
        sighted = sighted_in(self.survey, MAIN_SCORES, None, silent)
        crops = {int(Path(path).stem): one.crops[0] for one in sighted for path in one.file.all_paths}
        return [crops[number] for number in range(len(self.rows))]

    def vectors(self):
        return np.stack(list(map(CropVectors(self.survey.work.cache, Siglip()).kept, self.crops())))


def labels_of(suggestions):
    return np.array([one.label for one in suggestions])


def are_none(suggestions):
    return np.array([one.species is None for one in suggestions])


def report_accuracy(title, truth, suggested):
    print(f"{title} ({len(truth)}): {share(truth == suggested)}")
    print(
        "  "
        + ", ".join(f"{name} {np.mean(suggested[truth == name] == name):.0%}" for name in sorted(set(truth)))
    )


def report_groups(truth, suggestions):
    """A group takes one key press, and each member of another species two: to leave it out, and to name it."""
    groups = np.array([one.group or 0 for one in suggestions])
    fits, spared = np.ones(len(truth), bool), np.zeros(len(truth))
    for members in (groups == number for number in set(groups) - {0}):
        fits[members] = truth[members] == Counter(truth[members]).most_common(1)[0][0]
        spared[members] = 1 - (1 + 2 * np.sum(~fits[members])) / members.sum()
    print(
        f"  in {len(set(groups) - {0})} groups: {np.mean(groups > 0):.0%}; purity {share(fits[groups > 0])}"
    )
    print(f"  key presses spared: {share(spared)}")


def report_learning(truth, vectors, names):
    prompts, common = Prompts.of(names, Siglip()), np.array([*(one.common for one in names), ""])
    right = np.full((DRAWS, len(truth)), np.nan)
    for draw in range(DRAWS):
        is_named = np.random.default_rng(draw).permutation(len(truth)) < NAMED
        said = [
            Said("present", tuple(common[:-1] == t)) if named else Said()
            for t, named in zip(truth, is_named, strict=True)
        ]
        right[draw, ~is_named] = (common[rank(vectors, prompts, said).confidences.argmax(1)] == truth)[
            ~is_named
        ]
    after, before = np.nanmean(right, 0), common[rank(vectors, prompts).confidences.argmax(1)] == truth
    print(f"  the others, once {NAMED} are named: {share(after)}, a gain of {share(after - before)}")


def sea_animals(data, split, sort):
    rows = rows_of(data / "sea-animals", split)
    survey, truth = sort(rows, "sea"), np.array([SEA[row["label"]].common for row in rows])
    listed = np.array([row["label"] in ELEVEN for row in rows])
    suggestions = survey.suggest(list(ELEVEN.values()))
    report_accuracy("sea-animals, 11 kinds", truth[listed], labels_of(suggestions)[listed])
    print(f"  none of these: {share(are_none(suggestions)[listed])}")
    print(f"  none of these, for the 12 unlisted kinds: {share(are_none(suggestions)[~listed])}")
    sure = listed & np.array([one.confidence >= 0.9 for one in suggestions])
    print(
        f"  at a confidence of 0.9 or more ({sure.sum()}): {share((labels_of(suggestions) == truth)[sure])}"
    )
    vectors = survey.vectors()
    report_learning(truth[listed], vectors[listed], list(ELEVEN.values()))
    suggestions = survey.suggest(list(SEA.values()))
    report_accuracy("sea-animals, 23 kinds", truth, labels_of(suggestions))
    report_groups(truth, suggestions)
    report_learning(truth, vectors, list(SEA.values()))
    shares, random, kinds = [], np.random.default_rng(0), list(SEA.values())
    for _ in range(100):
        names = [kinds[one] for one in random.choice(len(kinds), 11, replace=False)]
        common = np.array([*(one.common for one in names), ""])
        own = np.isin(truth, common)
        ranked = rank(vectors[own], Prompts.of(names, Siglip()))
        shares.append(np.mean(common[ranked.confidences.argmax(1)] == truth[own]))
    print(
        "100 random sets of 11 kinds: lowest {:.1%}, median {:.1%}, highest {:.1%}".format(
            *np.percentile(shares, [0, 50, 100])
        )
    )


def fills_most_of(corners, row):
    areas = Counter()
    for (x, y, width, height), name in zip(json.loads(row["boxes"]), json.loads(row["species"]), strict=True):
        areas[name] += np.prod(
            (np.minimum(corners[2:], (x + width, y + height)) - np.maximum(corners[:2], (x, y))).clip(0)
        )
    return areas.most_common(1)[0][0]


def aquarium(data, split, sort):
    rows = [row for row in rows_of(data / "aquarium", split) if row["present"]]
    survey = sort(rows, "aquarium")
    suggestions = survey.suggest(AQUARIUM)
    truth = np.array(
        [fills_most_of(crop.corners, row) for crop, row in zip(survey.crops(), rows, strict=True)]
    )
    report_accuracy(
        "aquarium, the species that fills most of the heatmap's crop", truth, labels_of(suggestions)
    )
    is_there = [one.label in json.loads(row["species"]) for one, row in zip(suggestions, rows, strict=True)]
    print(
        f"  a species that is in the photo: {share(is_there)}; none of these: {share(are_none(suggestions))}"
    )
    report_groups(truth, suggestions)
    report_learning(truth, survey.vectors(), AQUARIUM)
    labelled_boxes(rows, survey.survey)


def labelled_boxes(rows, survey):
    """Any one box for each species in each photo, however small, cropped as if it were the heatmap."""
    pictures, truth = {}, []
    for row, name, (x, y, width, height) in examples_in(rows):
        heatmap, info = np.zeros((256, 256), np.uint8), probe_still(row["path"])
        heatmap[int(y * 256) : int((y + height) * 256) + 1, int(x * 256) : int((x + width) * 256) + 1] = 255
        pictures[Crop(f"{row['path'].stem}-{name}", crop_corners(heatmap, (info.width, info.height)))] = row[
            "path"
        ]
        truth.append(name)
    crops = CropVectors(survey.work.cache, Siglip())
    list(crops.compute((crop, path) for crop, path in pictures.items() if crops.kept(crop) is None))
    vectors, common = (
        np.stack(list(map(crops.kept, pictures))),
        np.array([*(one.common for one in AQUARIUM), ""]),
    )
    suggested = common[rank(vectors, Prompts.of(AQUARIUM, Siglip())).confidences.argmax(1)]
    report_accuracy("aquarium, crops of labelled boxes", np.array(truth), suggested)
    print(f"  none of these: {share(suggested == '')}")
    report_learning(np.array(truth), vectors, AQUARIUM)


def false_alarms(data, split, sort):
    for name in ("suim", "deepfish"):
        rows, random = rows_of(data / name, split), np.random.default_rng(0)
        empty, present = ([row for row in rows if row["present"] == side] for side in (False, True))
        rows = [*random.permutation(empty)[:30], *random.permutation(present)[:30]]
        none = are_none(sort(rows, name).suggest(list(ELEVEN.values())))
        print(
            f"{name}, none of these: for 30 empty pictures {share(none[:30])}, for 30 with fish {share(none[30:])}"
        )


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def clips(data, split, sort):
    survey = sort(rows_of(data / "clips"), "clips", threshold=None, cache=None)
    names = [*ELEVEN.values(), SEA["crabs"]]
    Prompts.of(names, Siglip())
    for title in ("first run", "second run"):
        start, result = cpu_seconds(), mwd.suggest_species(survey.name, names)
        each = (cpu_seconds() - start) / len(result.suggestions)
        print(f"clips, {title}: {each:.2f} CPU-s a sighting, with {result.new_crops} new crops in all")
    for image in survey.survey.images.with_ids(result.suggestions):
        one, row = result.suggestions[str(image.id)], survey.rows[int(Path(image.name).stem)]
        print(f"  {row['path'].name} at {image.seconds:.1f} s: {one.label} ({one.confidence:.2f})")


def main():
    parts = {part.__name__: part for part in (sea_animals, aquarium, false_alarms, clips)}
    parser = arguments(__doc__)
    parser.add_argument("--split", default="test", choices=["train", "test"], help="tune on train alone")
    parser.add_argument("--only", nargs="+", default=list(parts), choices=list(parts))
    parser.add_argument(
        "--cache", type=Path, help="a folder that keeps the index and the vectors, for the next run"
    )
    given = parser.parse_args()
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:

        def sort(rows, name, threshold=EVERY_PICTURE, cache=given.cache):
            return Sorted(rows, Path(scratch), cache and cache.resolve(), name, threshold=threshold)

        for name in given.only:
            parts[name](given.data, given.split, sort)


if __name__ == "__main__":
    main()
