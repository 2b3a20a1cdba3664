"""Counting: how often the five proposed frames hold the true MaxN, and how good counts and proposed points are.

A case is a species in a test group that shows it: a tank's photos, a day of the camera, or a run of frames.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import hypergeom

from benchmarks.common import share, with_interval
from benchmarks.species import examples_of, species_arguments, species_to_report, trained_on
from fiftyone_mwd.scoring import counting
from fiftyone_mwd.training.describing import Describers

PICKS, MARGIN = 5, 0.01


def cases_in(test, counts):
    """Each has its species' column, its rows and their times. Frame numbers stand for seconds."""
    groups = defaultdict(list)
    for at, row in enumerate(test):
        groups[row.get("clip", row["group"])].append(at)
    return [
        (column, np.array(rows), np.array([float(test[at].get("frame", 60 * at)) for at in rows]))
        for rows in groups.values()
        for column in np.flatnonzero(counts[rows].max(0))
    ]


def report_maxn(what, cases, truth, picks):
    best = np.array(
        [truth[rows[some], column].max() for (column, rows, _), some in zip(cases, picks, strict=True)]
    )
    most = np.array([truth[rows, column].max() for column, rows, _ in cases])
    print(
        f"  {what}: true MaxN in {share(best == most)} of {len(cases)} cases, within one in "
        f"{share(best >= most - 1)}; the best frame holds {share(best / most)} of it"
    )


def by_chance(counts):
    return hypergeom.sf(0, len(counts), (counts == counts.max()).sum(), min(PICKS, len(counts)))


def report_errors(what, truth, counts):
    errors = np.abs(np.round(counts) - truth)[truth > 0]
    print(
        f"  {what}, where present: mean error {with_interval(np.mean, errors)}, within one {share(errors <= 1)}"
    )


def report_points(what, proposals, boxes):
    """A point is right if it lies in a box that no other point has taken."""

    def matches(points, some):
        if not points:
            return 0
        points, some = np.array(points)[:, None], np.array(some)
        inside = ((some[:, :2] - MARGIN <= points) & (points <= some[:, :2] + some[:, 2:] + MARGIN)).all(2)
        return inside[linear_sum_assignment(inside, maximize=True)].sum()

    def ratio(part, whole):
        return with_interval(lambda one, other: one.sum() / max(1, other.sum()), part, whole, percent=True)

    right = list(map(matches, proposals, boxes))
    print(
        f"  points from {what}: {ratio(right, list(map(len, proposals)))} are on an animal, and "
        f"{ratio(right, list(map(len, boxes)))} of animals have one"
    )


def report(folder, given, cache):
    model, test, described = trained_on(folder, given, cache, points=not given.names)
    cards, reported = model.card.species, species_to_report(folder)
    truth = np.array(
        [[len(row["boxes"].get(card.name, ())) * (card.name in reported) for card in cards] for row in test]
    )
    scores, cases = model.species_head.predict(described), cases_in(test, truth)

    def picks_of(n):
        return [
            counting.frames_likeliest_to_hold_most(seconds, scores.crowding[rows, column], n)
            for column, rows, seconds in cases
        ]

    print(f"  five frames at random: {share([by_chance(truth[rows, column]) for column, rows, _ in cases])}")
    for n in (PICKS, 2 * PICKS):
        report_maxn(f"{n} proposed frames", cases, truth, picks_of(n))
    if not given.names:
        report_errors("counts from the index", truth, scores.counts)

    # Points are judged where a person meets them first: on each case's first frame.
    shown = [(rows[some[0]], column) for (column, rows, _), some in zip(cases, picks_of(1), strict=True)]
    shown = [(at, column) for at, column in shown if truth[at, column]]
    examples, size = examples_of(test, points=False), model.encoder.for_counting.size
    report_points(
        "the counter" if model.counter else "the species head",
        [
            counting.propose_points(model, examples[at].picture(size), described[[at]], column)
            for at, column in shown
        ],
        [test[at]["boxes"][cards[column].name] for at, column in shown],
    )
    report_points(
        "the main head",
        [counting.propose_points(model, None, described[[at]]) for at, _ in shown],
        [[box for some in test[at]["boxes"].values() for box in some] for at, _ in shown],
    )
    if given.shortlist:
        describer, picks = Describers(cache / "index").at(model.size).for_counting(), []
        for (column, rows, seconds), some in zip(cases, picks_of(given.shortlist), strict=True):
            patches = describer.describe([examples[at] for at in rows[some]])
            closely = counting.counted_closely(model, patches, cards[column].name).sum((1, 2))
            both = np.sqrt(closely * scores.crowding[rows[some], column])
            picks.append(np.array(some)[counting.frames_likeliest_to_hold_most(seconds[some], both)])
        report_maxn(f"five of {given.shortlist}, chosen with the counter", cases, truth, picks)


def main():
    parser = species_arguments(__doc__, ["aquarium", "kelp-camera", "deepfish-seq"])
    parser.add_argument("--names", action="store_true", help="teach by names alone")
    parser.add_argument("--shortlist", type=int, help="also let the counter choose among so many frames")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.sets:
            report(given.data / name, given, given.cache or Path(scratch))


if __name__ == "__main__":
    main()
