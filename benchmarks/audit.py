"""Do the audit's intervals cover the truth, and how wide are they against uniform sampling?

python -m benchmarks.audit [--scores SORT.csv --labels LABELS.csv]
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import expit

from benchmarks.common import machine
from fiftyone_mwd.audit_statistics.design import allocate, band_edges, band_indices, bands_of
from fiftyone_mwd.audit_statistics.estimate import estimate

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, help="what `mwd sort --csv` wrote for labelled stills")
    parser.add_argument("--labels", type=Path, help="their labels: file,label")
    parser.add_argument("--threshold", type=float, default=0.5)
    parser.add_argument("--answers", type=int, nargs="+", default=[500])
    parser.add_argument("--draws", type=int, default=1000)
    options, random = parser.parse_args(), np.random.default_rng(0)
    print(machine())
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
