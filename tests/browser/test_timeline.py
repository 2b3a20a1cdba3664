import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import read_still
from tests.support import footage
from tests.support.browser import cy, open_timeline, show_panels
from tests.support.commands import wait_until


def frame_on_screen(page):
    """Read from the bar code in the player's pixels."""
    overlay = page.locator(".mwd-overlay")
    expect(overlay).to_be_visible()
    return footage.number_in(
        np.array(Image.open(io.BytesIO(page.screenshot(clip=overlay.bounding_box()))).convert("RGB"))
    )


def test_seeking_lands_on_the_right_frame_of_a_variable_rate_clip_that_needs_a_proxy(
    visit, name, tiny, tmp_path
):
    kept = [*range(60), *range(60, 240, 3)]
    footage.write_video(tmp_path / "card" / "variable.mp4", kept, animal=range(85, 96), codec="libx265")
    result = mwd.sort(tmp_path / "card", name=name, model=tiny).scored
    video = result.videos.first()
    page = visit(name)
    show_panels(page, "Samples")
    open_timeline(page, video.id)

    def frame_after_jump():
        page.keyboard.press("n")  # again, if the player was still being set up
        page.wait_for_timeout(500)
        return frame_on_screen(page)

    wait_until(lambda: frame_after_jump() == 90)  # at 3 s, which lies between two steps of the player
    page.keyboard.press("p")
    expect(cy(page, "mwd-mark")).to_have_count(1)
    (marked,) = result.images.exists("mwd_verdict.label")
    assert (marked.mwd_seconds, marked.mwd_outcome) == (3, "TP")

    curve = cy(page, "mwd-curve")
    curve.click(position={"x": 0.8 * curve.bounding_box()["width"], "y": 20})
    shown = wait_until(lambda: (number := frame_on_screen(page)) != 90 and number)
    assert abs(shown / footage.RATE - 0.8 * video.metadata.duration) < 0.15
    page.keyboard.press("e")
    expect(cy(page, "mwd-mark")).to_have_count(2)
    unscored = result.images.match({"mwd_verdict.label": "empty"}).first()
    assert footage.number_in(read_still(Path(unscored.filepath))) == shown
    assert len(video.frames) == 12, "the heatmap between scored frames is not stored"
