import fiftyone as fo
import pytest
from fiftyone import ViewField as F
from PIL import Image
from torchvision.datasets import ImageFolder

import fiftyone_mwd as mwd
from fiftyone_mwd.training.from_files import read_examples
from tests.support import footage
from tests.support.commands import read_csv
from tests.support.labelled import write_class_folders


def test_splits_leak_nothing_and_load_in_other_tools(name, tmp_path):
    labelled = write_class_folders(tmp_path / "labelled", 18)
    for seed in (300, 301, 302):
        footage.write_still(labelled / "present" / "dive" / f"{seed}.png", footage.ANIMAL_AT, seed=seed)
    Image.open(labelled / "empty" / "100.jpg").save(labelled / "empty" / "twin.jpg", quality=90)
    mwd.import_labels(name, labelled)
    images = fo.load_dataset(f"{name}-images")
    mwd.spawn_negatives(images.match(F("mwd_verdict.label") == "present"), regions=[(0.1, 0.1, 0.8, 0.8)])
    mwd.mark(images.match(F("mwd_source_name") == "102.jpg"), "unusable")

    out = mwd.export(name, "training", tmp_path / "out", validation=0.2, test=0.2).path
    rows = read_csv(out / "manifest.csv")
    real = {row["original"]: row["split"] for row in rows if row["origin"] == "still"}
    assert len(real) == 21 and "empty/102.jpg" not in real
    assert real["empty/100.jpg"] == real["empty/twin.jpg"]
    assert len({split for original, split in real.items() if "dive" in original}) == 1
    negatives = {(row["original"], row["split"], row["label"]) for row in rows if row["origin"] == "negative"}
    trained = [original for original, split in real.items() if split == "train" and "present" in original]
    assert negatives == {(original, "train", "empty") for original in trained}
    for split in ("train", "validation", "test"):
        labels = sorted(row["label"] for row in rows if row["split"] == split)
        folder = ImageFolder(out / split)
        assert [folder.classes[label] for _, label in folder] == labels
        loaded = fo.Dataset.from_dir(str(out / split), fo.types.ImageClassificationDirectoryTree)
        assert sorted(loaded.values("ground_truth.label")) == labels
    for source in (out, out / "manifest.csv"):
        examples = read_examples(source, None)
        read_back = {(e.path.relative_to(out).as_posix(), e.recording, bool(e.source)) for e in examples}
        assert read_back == {(row["file"], row["group"], row["origin"] == "negative") for row in rows}
    assert mwd.import_labels(f"{name}-again", out).count == len(real)

    few = images.match(F("mwd_source_name").is_in(["101.jpg", "104.jpg"]))
    with pytest.raises(mwd.MwdError, match="without splitting a recording"):
        mwd.export(few, "training", tmp_path / "few")
    assert mwd.export(few, "training", tmp_path / "few", validation=0, test=0).count == 3
