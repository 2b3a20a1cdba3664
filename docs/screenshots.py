"""Makes the guide's pictures from the synthetic demo. Run it as: python -m docs.screenshots"""

from pathlib import Path

from playwright.sync_api import expect

import fiftyone_mwd as mwd
from tests.support.browser import chromium, cy, mwd_app, open_page, open_timeline, show_panels
from tests.support.database import scratch_fiftyone

IMAGES = Path(__file__).parent / "images"


def shoot(page, name):
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / f"{name}.jpg", quality=80)


def main():
    with scratch_fiftyone():
        demo = mwd.demo()
        videos, stills = demo.scored.videos, demo.scored.images.match({"mwd_origin": "still"})
        ids = stills.sort_by("filepath").values("id")
        mwd.mark(stills.select(ids[::2]), "present")  # the demo draws a turtle in every other still
        mwd.mark(stills.select(ids[1::2]), "empty")
        mwd.train(videos, pool=0)
        mwd.score(videos)
        with mwd_app(demo.name) as app, chromium() as browser:
            page = open_page(browser, app.url, demo.name, size=(1400, 860))
            show_panels(page, "Samples", "mwd_survey")
            expect(cy(page, "mwd-rounds")).to_be_visible()
            shoot(page, "survey")

            page.close()
            page = open_page(browser, app.url, demo.name, theme="light", size=(1400, 860))
            show_panels(page, "mwd_review")
            cy(page, "mwd-queue").click()
            page.get_by_role("option", name="Sightings").click()
            expect(cy(page, "mwd-after")).to_be_visible()
            shoot(page, "review")
            cy(page, "mwd-review").focus()
            page.keyboard.press("b")
            expect(cy(page, "mwd-preview")).to_be_visible()
            shoot(page, "blur")

            page.close()
            page = open_page(browser, app.url, demo.name, size=(1400, 860))
            show_panels(page, "Samples")
            open_timeline(page, videos.first().id)
            page.wait_for_timeout(3000)
            page.keyboard.press("n")
            expect(cy(page, "mwd-frame")).not_to_contain_text("Frame 1,")
            page.keyboard.press("p")
            expect(cy(page, "mwd-mark")).to_have_count(1)
            shoot(page, "timeline")


if __name__ == "__main__":
    main()
