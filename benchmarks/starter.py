"""The starter's accuracy, and whether int8 keeps float32's decisions on real pictures."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.common import arguments, auc, machine, rows_of
from fiftyone_mwd.media.stills import read_still, resized
from fiftyone_mwd.model import compiling
from fiftyone_mwd.model.backends import HeadedBackend, OpenVinoBackend, choose_device
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import compiled_network, plan_backend

CALIBRATION_PICTURES = 128


def scores_of(rows, model, precision="float32"):
    """Each row with its `scores`, of a still or of every 10th frame."""
    jobs = [
        ScoringJob(str(row["path"]), row["path"], "video" if row["split"] == "clips" else "still")
        for row in rows
    ]
    with tempfile.TemporaryDirectory() as scratch:
        backend = plan_backend(
            model,
            jobs,
            choose_device("openvino"),
            threshold=model.card.threshold,
            calibrations=Path(scratch),
            precision=precision,
        ).start(model)
    batches = score_files(jobs, backend, model.size, every=10)
    scores = {scores.key: scores for _, finished in batches for scores in finished}
    return [row | {"scores": scores[str(row["path"])]} for row in rows]


def probabilities_of(rows):
    return np.concatenate([row["scores"].probabilities for row in rows])


def counted(flags):
    """With Wilson's 95% interval, which holds at none and at all. It is too narrow for one camera's frames."""
    low, high = binomtest(int(np.sum(flags)), len(flags)).proportion_ci(method="wilson")
    return f"{np.sum(flags)} of {len(flags)}, {np.mean(flags):.1%} ({low:.1%}–{high:.1%})"


def report_photos(data, model):
    threshold = model.card.threshold
    suim, deepfish = (scores_of(rows_of(data / name, "test"), model) for name in ("suim", "deepfish"))
    for name, rows, beside in (
        ("whales (target 95%)", scores_of(rows_of(data / "whales"), model), suim),
        ("SUIM's fish (target 90%, with at most 5% false alarms)", suim, suim),
        ("DeepFish, unseen sites", deepfish, deepfish),
    ):
        animals = probabilities_of(row for row in rows if row["present"])
        empties = probabilities_of(row for row in beside if not row["present"])
        truth = np.arange(len(animals) + len(empties)) < len(animals)
        print(
            f"{name}: {counted(animals >= threshold)}; false alarms {counted(empties >= threshold)}; "
            f"AUC {auc(truth, np.r_[animals, empties])}"
        )


def report_clips(data, model):
    alarms = []
    for row in scores_of(rows_of(data / "clips"), model):
        seconds, found = row["scores"].seconds, row["scores"].probabilities >= model.card.threshold
        present = np.zeros(len(seconds), bool)
        for start, end in json.loads(row["present_seconds"] or "[[0, Infinity]]"):  # blank means throughout
            present |= (start <= seconds) & (seconds <= end)
        alarms += list(found[~present])
        print(
            f"{row['path'].name} (target 70%): {counted(found[present]) if present.any() else 'no animal'}; "
            f"false alarms {found[~present].sum()} of {(~present).sum()}"
        )
    print(f"false alarms in all clips (target at most 10%): {counted(alarms)}")


def report_kelp(data, model):
    """It has no empty frames, so the heatmap must show that the model does not report the kelp."""
    rows = scores_of(rows_of(data / "kelp-camera"), model)
    found = probabilities_of(rows) >= model.card.threshold
    is_test = np.array([row["split"] == "test" for row in rows])
    print(f"kelp-camera (target 80%): {counted(found)}; its test split {counted(found[is_test])}")
    on_box = [_highest_on_a_box(row) >= model.card.threshold for row in rows]
    print(f"  the heatmap reaches the threshold on a boxed animal in {counted(on_box)}")


def _highest_on_a_box(row):
    heatmap = row["scores"].heatmaps[0] / 255
    boxes = np.reshape(json.loads(row["boxes"]), (-1, 4)) * np.tile(heatmap.shape[::-1], 2)
    return max(
        heatmap[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1].max(initial=0) for x, y, w, h in boxes
    )


def report_int8(data, model):
    rows = rows_of(data / "whales") + rows_of(data / "suim", "test")
    rows += rows_of(data / "kelp-camera", "test")[::4]
    if model.encoder:
        before, after = _in_both_precisions(rows, rows_of(data / "suim", "train"), model)
    else:
        before, after = (probabilities_of(scores_of(rows, model, one)) for one in ("float32", "int8"))
    threshold = model.card.threshold
    positive, lost = before >= threshold, (before >= threshold) & (after < threshold)
    print(
        f"int8 on {len(before)} pictures: kept {positive.sum() - lost.sum()} of {positive.sum()} positives, lost "
        f"{(lost & (before > threshold + 0.05)).sum()} from more than 0.05 above the threshold, added "
        f"{(~positive & (after >= threshold)).sum()}; the largest shift is {np.abs(before - after).max():.3f}"
    )


def _in_both_precisions(rows, calibration_rows, model):
    """The product never quantises an encoder, so that is done here."""
    calibration_rows = np.random.default_rng(0).choice(calibration_rows, CALIBRATION_PICTURES, replace=False)
    pictures, calibration = (
        np.stack([resized(read_still(row["path"]), model.size) for row in part])
        for part in (rows, calibration_rows)
    )
    exact = OpenVinoBackend(compiled_network(model.encoder))
    with tempfile.TemporaryDirectory() as scratch:
        compiling.quantise(model.encoder, calibration, Path(scratch, "int8"))
        fast = OpenVinoBackend(Path(scratch, "int8", compiling.NETWORK))
    for name, encoder in (("float32", exact), ("int8", fast)):
        started = time.process_time()
        probabilities = HeadedBackend(encoder, model.head).predict(pictures)[0]
        print(f"{name}: {1000 * (time.process_time() - started) / len(pictures):.0f} ms of CPU a picture")
        yield probabilities


def main():
    reports = {"photos": report_photos, "clips": report_clips, "kelp": report_kelp, "int8": report_int8}
    parser = arguments(__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--parts", nargs="+", choices=reports, default=list(reports))
    given = parser.parse_args()
    model = load_model(given.model)
    print(f"{model.card.name} ({model.id}) at {model.card.threshold}, on {machine()}")
    for part in given.parts:
        reports[part](given.data, model)


if __name__ == "__main__":
    main()
