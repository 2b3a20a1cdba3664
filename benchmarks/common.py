"""What the benchmarks share: the data sets' tables, intervals and a description of the machine."""

import argparse
import csv
import platform
import re
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from fiftyone_mwd.workers.pool import usable_cores


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds a folder for each data set, each with its labels.csv")
    return parser


def rows_of(folder, split=None):
    """A data set's rows, with `path` and `present` added."""
    with (folder / "labels.csv").open(newline="", encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines) if split in (None, row["split"])]
    return [
        row | {"path": (folder / row["file"]).absolute(), "present": row["label"] == "present"}
        for row in rows
    ]


def with_interval(measure, *columns, percent=False):
    """The measure, and its 95% interval from 1,000 bootstrap draws of the rows."""
    columns = [np.asarray(column) for column in columns]
    draws = np.random.default_rng(0).integers(len(columns[0]), size=(1000, len(columns[0])))
    low, high = np.nanpercentile(
        [measure(*(column[draw] for column in columns)) for draw in draws], [2.5, 97.5]
    )
    style = ".1%" if percent else ".3f"
    return f"{measure(*columns):{style}} ({low:{style}}–{high:{style}})"


def share(flags):
    return with_interval(np.mean, flags, percent=True)


def auc(truth, scores):
    return with_interval(lambda t, s: roc_auc_score(t, s) if 0 < t.sum() < len(t) else np.nan, truth, scores)


def machine():
    listing = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return f"{name[1] if name else platform.processor()}, {usable_cores()} cores"
