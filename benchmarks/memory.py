"""Peak memory of `mwd sort`, over all its processes and the database, for a minute and for an hour of video."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from benchmarks.common import arguments, machine
from benchmarks.video import benchmark_video
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.setup import compiled_network
from tests.support.commands import MWD
from tests.support.database import scratch_fiftyone


def peak_bytes(command, database):
    """Proportional set size, which counts shared libraries once."""
    run, peak = psutil.Popen(command, stdout=sys.stderr, stderr=subprocess.STDOUT), 0
    while run.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak,
                sum(one.memory_full_info().pss for one in (run, *run.children(recursive=True), database)),
            )
        time.sleep(0.25)
    assert run.returncode == 0
    return peak


def main():
    parser = arguments(__doc__)
    parser.add_argument("--every", default="10")
    given = parser.parse_args()
    print(machine())
    compiled_network(load_model().encoder)
    peaks = []
    with scratch_fiftyone() as server:
        for seconds in (60, 3600):
            folder = benchmark_video(given.data, seconds).parent
            command = [
                MWD,
                "sort",
                folder,
                "--no-app",
                "--every",
                given.every,
            ]
            peaks.append(peak_bytes(command, psutil.Process(server.process.pid)))
            print(f"{seconds} s: {peaks[-1] / 1e9:.2f} GB", flush=True)
    print(f"the hour takes {peaks[1] / peaks[0]:.2f}× the minute")


if __name__ == "__main__":
    main()
