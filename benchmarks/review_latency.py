"""From a key press to the next picture in the Review panel, on 1080p footage, in Chromium."""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import fiftyone_mwd as mwd
from benchmarks.common import arguments, machine
from benchmarks.video import benchmark_video
from tests.support.browser import chromium, cy, mwd_app, open_page, show_panels
from tests.support.database import scratch_fiftyone

# Resolves just after the frame in which another picture, fully loaded, is first painted.
WATCH = """() => {
  const picture = () => document.querySelector("[data-cy=mwd-picture]");
  const before = picture().src;
  window.shown = new Promise((resolve) => window.addEventListener("keydown", ({ timeStamp }) => {
    const look = () => picture()?.complete && picture().src !== before
      ? setTimeout(() => resolve(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { capture: true, once: true }));
}"""


def main():
    parser = arguments(__doc__)
    parser.add_argument("--presses", type=int, default=40)
    parser.add_argument(
        "--pause", type=int, default=700, help="milliseconds that the curator looks at a picture"
    )
    given = parser.parse_args()
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as folder:
        video = benchmark_video(given.data, 5).read_bytes()
        for copy in range(-(-given.presses // 3) + 1):  # trailing bytes make each copy a file of its own
            Path(folder, f"{copy}.mp4").write_bytes(video + (8 + copy).to_bytes(4) + b"free" + bytes(copy))
        images = mwd.sort(folder, name="latency", every=40).scored.images
        with mwd_app("latency") as app, chromium() as browser:
            page, times = open_page(browser, app.url, "latency"), []
            show_panels(page, "mwd_review")
            expect(cy(page, "mwd-picture")).to_be_visible()
            cy(page, "mwd-review").focus()
            for _ in range(given.presses):
                page.wait_for_timeout(given.pause)
                page.evaluate(WATCH)
                page.keyboard.press("e")
                times.append(page.evaluate("window.shown"))
            expect(cy(page, "mwd-stored")).to_contain_text("Stored")
        images.reload()
        print(f"{len(times)} presses, {images.count('mwd_verdict')} verdicts stored")
    print(
        f"median {np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms, "
        f"worst {max(times):.0f} ms"
    )


if __name__ == "__main__":
    main()
