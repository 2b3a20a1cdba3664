"""The starter's accuracy, and whether int8 keeps float32's decisions on real pictures."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, auc, rows_of, share
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import plan_backend


def scores_of(jobs, model, precision):
    with tempfile.TemporaryDirectory() as scratch:
        threshold = model.card.threshold
        plan = plan_backend(
            model,
            jobs,
            choose_device("openvino"),
            threshold=threshold,
            calibrations=Path(scratch),
            precision=precision,
        )
        backend = plan.start(model)
    print(plan.choice)
    batches = score_files(jobs, backend, model.card.preprocessing.size, every=10)
    return {scores.key: scores for _, finished in batches for scores in finished}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--model", default="starter")
    given = parser.parse_args()
    model = load_model(given.model)
    threshold = model.card.threshold
    whales, suim = rows_of(given.data / "whales"), rows_of(given.data / "suim", "test")
    shark = next(row for row in rows_of(given.data / "clips") if "bruv_shark_a" in row["file"])
    jobs = [ScoringJob(str(row["path"]), row["path"], "still") for row in whales + suim]
    jobs.append(ScoringJob("shark", shark["path"], "video", 10, 26))
    exact = scores_of(jobs, model, "float32")

    def probabilities(rows):
        return np.array([exact[str(row["path"])].probabilities[0] for row in rows])

    empties = probabilities(row for row in suim if not row["present"])
    print(f"false alarms on {len(empties)} SUIM test empties at {threshold}: {share(empties >= threshold)}")
    for name, found in (
        ("whales", probabilities(whales)),
        ("SUIM fish", probabilities(r for r in suim if r["present"])),
    ):
        truth = np.arange(len(found) + len(empties)) < len(found)
        print(
            f"{len(found)} {name}: AUC {auc(truth, np.r_[found, empties])}, recall {share(found >= threshold)}"
        )
    seconds = exact["shark"].seconds
    present = np.any(
        [(start <= seconds) & (seconds <= end) for start, end in json.loads(shark["present_seconds"])], 0
    )
    print(f"bruv_shark_a.mp4, {len(seconds)} frames: AUC {auc(present, exact['shark'].probabilities)}")

    fast = scores_of(jobs, model, "int8")
    before, after = (
        np.concatenate([scores[job.key].probabilities for job in jobs]) for scores in (exact, fast)
    )
    positive, lost = before >= threshold, (before >= threshold) & (after < threshold)
    print(
        f"int8 on {len(before)} pictures: kept {positive.sum() - lost.sum()} of {positive.sum()} positives, lost "
        f"{(lost & (before > threshold + 0.05)).sum()} from more than 0.05 above the threshold, added "
        f"{(~positive & (after >= threshold)).sum()}; the largest shift is {np.abs(before - after).max():.3f}"
    )


if __name__ == "__main__":
    main()
