"""Do the audit's intervals cover the truth, and how wide are they against uniform sampling?

python -m benchmarks.audit [--scores SORT.csv --labels LABELS.csv | --scale 1]
"""

import argparse
import csv
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import expit

from benchmarks.common import machine
from fiftyone_mwd.scoring.sightings import probability_histogram
from fiftyone_mwd.training.audit_design import allocate, band_edges, band_indices, bands_of
from fiftyone_mwd.training.audit_estimate import estimate

FRAMES = 400_000
# The share of positives, their mean logit, and the share of them that score like empty water.
SYNTHETIC = {
    "weak model": (0.05, 1.0, 0),
    "fair model": (0.05, 2.5, 0),
    "fair model, blind to 5%": (0.05, 2.5, 0.05),
    "rare misses": (0.05, 5.5, 0),
    "rare misses, blind to 1%": (0.05, 5.5, 0.01),
    "sharp model, blind to 16%": (0.05, 5.5, 0.16),
    "rare misses, 41% positive": (0.41, 6.0, 0),
}


def synthetic(positive, mean_logit, blind, random):
    truth = random.random(FRAMES) < positive
    seen = truth & (random.random(FRAMES) >= blind)
    return expit(random.normal(np.where(seen, mean_logit, -4.5), 2)), truth


def resampled(scores_csv, labels_csv, random):
    """Real scores with their labels, drawn again into a season where 5% are positive."""
    with labels_csv.open(encoding="utf-8") as labels, scores_csv.open(encoding="utf-8") as scores:
        present = {row["file"]: row["label"] == "present" for row in csv.DictReader(labels)}
        rows = [row for row in csv.DictReader(scores) if row["probability"] and row["file"] in present]
    empty, positive = ([float(r["probability"]) for r in rows if present[r["file"]] == k] for k in (0, 1))
    truth = random.random(FRAMES) < 0.05
    return np.where(truth, random.choice(positive, FRAMES), random.choice(empty, FRAMES)), truth


def exact_width(hits, trials):
    """Of the Clopper-Pearson interval."""
    low = np.nan_to_num(stats.beta.ppf(0.025, hits, trials - hits + 1), nan=0)
    return np.nan_to_num(stats.beta.ppf(0.975, hits + 1, trials - hits), nan=1) - low


def wilson_width(hits, trials):
    z = stats.norm.ppf(0.975)
    return 2 * z * np.sqrt(hits * (trials - hits) / np.maximum(trials, 1) + z**2 / 4) / (trials + z**2)


def simulate(scores, truth, threshold, size, draws, random):
    """For recall, then false alarms: the truth, the coverage, and the mean width against two uniform intervals."""
    edges, kept = band_edges(threshold), scores >= threshold
    band = band_indices(scores, edges)
    frames, positives = (np.bincount(part, minlength=len(edges) - 1) for part in (band, band[truth]))
    bands = bands_of(edges, threshold, frames)
    answers = allocate(bands, size)
    estimates = [
        estimate(bands, answers, random.hypergeometric(positives, frames - positives, answers))
        for _ in range(draws)
    ]
    cells = [(truth & kept).sum(), (truth & ~kept).sum(), (~truth & kept).sum(), (~truth & ~kept).sum()]
    uniform = random.multivariate_hypergeometric(cells, 2 * size, draws).T
    for figure, first in (("recall", 0), ("false_alarm_rate", 2)):
        real = cells[first] / (cells[first] + cells[first + 1])
        intervals = [getattr(one, figure) for one in estimates]
        width = np.mean([one.high - one.low if one else 1 for one in intervals])
        hits, trials = uniform[first], uniform[first] + uniform[first + 1]
        yield (
            f"{real:.2%}",
            f"{np.mean([bool(one) and one.low <= real <= one.high for one in intervals]):.1%}",
            " / ".join(f"{width / other(hits, trials).mean():.2f}" for other in (exact_width, wilson_width)),
        )


def stored_season(scale, random):
    """5,000 videos of 380 scored frames and 50,000 stills: in the database only, with no files."""
    from fiftyone_mwd.survey.display import declare_output
    from fiftyone_mwd.survey.fields import OutputFields
    from fiftyone_mwd.survey.outputs import Output
    from fiftyone_mwd.survey.survey import Survey
    from fiftyone_mwd.survey.table import heatmap_document

    survey = Survey.named("season")
    declare_output(survey, OutputFields())
    # A threshold inside a histogram bin is the slow case.
    survey.set_output("mwd", Output(model_id="m", model_name="synthetic", model_folder="", threshold=0.125))
    scores = synthetic(*SYNTHETIC["fair model"], random)[0].round(6)
    scored = {"mwd_status": "done", "mwd_run": "m/float32", "mwd_browser_ready": True}
    seen = {
        "mwd_heatmap": heatmap_document(random.integers(256, size=(10, 10), dtype=np.uint8)),
        "mwd_peak": [0.5, 0.5],
    }
    metadata = {"_cls": "VideoMetadata", "frame_width": 1920, "frame_height": 1080, "frame_rate": 30.0}
    for number in range(round(5000 * scale)):
        own = random.choice(scores, 380)
        video = {"filepath": f"/card/{number}.mp4", "mwd_media_id": f"v{number}", "metadata": metadata}
        summary = {"mwd_prob": own.max(), "mwd_histogram": probability_histogram(own)}
        (video_id,) = survey.videos.insert([video | scored | summary])
        survey.videos.frames.insert_many(
            {
                "_sample_id": video_id,
                "frame_number": 10 * i + 1,
                "mwd_seconds": round(i / 3, 6),
                "mwd_prob": p,
            }
            | seen
            for i, p in enumerate(own.tolist())
        )
    for start in range(0, round(50_000 * scale), 500):
        survey.images.insert(
            [
                {"filepath": f"/card/{n}.jpg", "mwd_media_id": f"s{n}", "mwd_origin": "still", "mwd_prob": p}
                | scored
                for n, p in enumerate(random.choice(scores, 500).tolist(), start)
            ]
        )
    return survey.name


def time_a_season(scale, random):
    import fiftyone_mwd as mwd
    from tests.support.database import scratch_fiftyone

    with scratch_fiftyone(), tempfile.TemporaryDirectory() as folder:
        name = stored_season(scale, random)
        steps = {
            "audit, frames drawn": lambda: mwd.audit(name).drawn,
            "csv of frames, rows": lambda: (
                mwd.export(name, "csv", Path(folder, "1.csv"), rows="frames").count
            ),
            "csv of files, rows": lambda: mwd.export(name, "csv", Path(folder, "2.csv"), rows="files").count,
        }
        for step, run in steps.items():
            started, count = time.perf_counter(), run()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
            print(f"{step}: {count:,} in {time.perf_counter() - started:.1f} s, peak memory {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, help="what `mwd sort --csv` wrote for labelled stills")
    parser.add_argument("--labels", type=Path, help="their labels: file,label")
    parser.add_argument("--threshold", type=float, default=0.5)
    parser.add_argument("--scale", type=float, help="instead, time a synthetic season; 1 is the paper's size")
    parser.add_argument("--answers", type=int, nargs="+", default=[500])
    parser.add_argument("--draws", type=int, default=1000)
    options, random = parser.parse_args(), np.random.default_rng(0)
    print(machine())
    if options.scale:
        time_a_season(options.scale, random)
        return
    if options.scores:
        seasons = {options.scores.stem: resampled(options.scores, options.labels, random)}
    else:
        seasons = {name: synthetic(*settings, random) for name, settings in SYNTHETIC.items()}
    print("| season | answers | recall | covered | width | false alarms | covered | width |")
    for size in options.answers:
        for name, season in seasons.items():
            figures = [
                cell
                for figure in simulate(*season, options.threshold, size, options.draws, random)
                for cell in figure
            ]
            print(f"| {name} | {size:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
