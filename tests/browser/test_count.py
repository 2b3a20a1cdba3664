import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import fiftyone_mwd as mwd
from tests.support.baited import SPECIES, maxn_cells, write_shoals
from tests.support.browser import cy, drag, hold_request, open_timeline, show_panels
from tests.support.commands import read_csv
from tests.support.deployments import write_drop


def click(page, x, y):
    """In 0..1 of the picture, however far it is zoomed."""
    box = cy(page, "mwd-points").bounding_box()
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def stored_points(images):
    images.reload()
    return images.exists("mwd_points").values("mwd_points.keypoints.points", unwind=True)


def test_from_two_chapters_with_deck_time_to_a_confirmed_maxn_table(visit, name, indexed, tmp_path):
    write_drop(tmp_path / "card" / "D1")
    scored = mwd.sort(tmp_path / "card", name=name, model=indexed, every=15, species=SPECIES).scored
    page = visit(name, size=(1280, 720))
    keys, stored = page.keyboard, cy(page, "mwd-stored")
    show_panels(page, "Samples")
    open_timeline(page, scored.videos.sort_by("filepath").first().id)
    expect(cy(page, "mwd-counted")).to_contain_text("from 0:03.0 to 0:13.0")
    drag(page, cy(page, "mwd-curve"), (3 / 8, 0.5), (0.5, 0.5))
    expect(cy(page, "mwd-counted")).to_contain_text("9.0 s of effort")
    page.evaluate("__foo__.executeOperator('close_sample', {})")
    expect(cy(page, "modal")).to_have_count(0)

    show_panels(page, "mwd_survey")
    cy(page, "mwd-step-name").click()
    expect(cy(page, "mwd-picture")).to_be_visible()
    cy(page, "mwd-review").focus()
    keys.press("1")
    expect(stored).to_contain_text("as disc")

    show_panels(page, "mwd_count")
    expect(cy(page, "mwd-counting")).to_have_text("disc: seen")
    expect(cy(page, "mwd-tally")).to_have_text("1")
    assert not stored_points(scored.images)
    cy(page, "mwd-count").focus()
    keys.press("Shift+ArrowLeft")
    expect(cy(page, "mwd-name")).to_have_text("GX010007.MP4 at 0:04.0")
    for _ in range(3):
        keys.press("ArrowRight")
    expect(cy(page, "mwd-name")).to_have_text("GX010007.MP4 at 0:07.0")
    expect(cy(page, "mwd-tally")).to_have_text("1")
    click(page, 0.1, 0.1)
    keys.press("ArrowRight")
    expect(cy(page, "mwd-name")).to_have_text("GX020007.MP4 at 0:00.0")
    expect(cy(page, "mwd-tally")).to_have_text("2")
    keys.press("Enter")

    expect(cy(page, "mwd-counting")).to_have_text("square: ?")
    expect(cy(page, "mwd-question")).to_contain_text(
        "no square in all of 2 videos (00:16, of which 00:09 counts)"
    )
    keys.press("y")
    expect(cy(page, "mwd-cell")).to_have_text(["2 ✓", "0 ✓"])
    expect(cy(page, "mwd-waiting")).to_have_text("Nothing waits")
    with page.expect_download() as download:
        cy(page, "mwd-export-maxn").click()

    disc, square = read_csv(Path(download.value.path()))
    figures = ("maxn", "seconds", "first_arrival_seconds", "effort_seconds")
    assert [float(disc[column]) for column in figures] == pytest.approx([2, 4, 2.75, 9], abs=0.06)
    assert (disc["deployment"], disc["species"], disc["decided_by"]) == ("D1", "disc", "person")
    assert (square["species"], square["maxn"], square["decided_by"]) == ("square", "0", "person")
    assert len(stored_points(scored.images)) == 2


def test_slips_lose_no_count_and_store_none_that_was_not_checked(visit, name, validated, tmp_path):
    for number, deployment in enumerate(("a", "b <i>", "c")):
        write_shoals(tmp_path / "card" / deployment / "1.mp4", [{"disc": 1}, {"disc": 2}], seed=10 * number)
    scored = mwd.sort(tmp_path / "card", name=name, model=validated, target="disc").scored
    shutil.move(tmp_path / "card" / "c", tmp_path / "unplugged")
    page = visit(name)
    show_panels(page, "mwd_count")
    keys, tally, deployment = page.keyboard, cy(page, "mwd-tally"), cy(page, "mwd-deployment")
    expect(cy(page, "mwd-proposal")).to_have_count(5)
    cy(page, "mwd-count").focus()

    keys.press("x")
    keys.press("Enter")
    expect(cy(page, "mwd-hint")).to_contain_text("Click each animal")
    for x in (0.2, 0.3, 0.4, 0.3):
        click(page, x, 0.5)
    expect(tally).to_have_text("2")
    drag(page, cy(page, "mwd-points"), (0.2, 0.5), (0.2, 0.8))
    keys.press("+")
    keys.press("+")
    click(page, 0.55, 0.45)
    expect(tally).to_have_text("3")
    cy(page, "mwd-proposal").nth(1).click()
    keys.press("1")
    keys.press("Enter")
    expect(cy(page, "mwd-hint")).to_contain_text("You marked more in this frame")
    expect(cy(page, "mwd-counting")).to_have_text("disc: 1 ✓")
    assert not stored_points(scored.images)

    held = hold_request(page, "confirm")
    keys.press("Enter")
    expect(deployment).to_have_text("b <i>")
    held().abort()
    expect(cy(page, "mwd-problem")).to_contain_text("Not stored")
    expect(deployment).to_have_text("a")
    expect(tally).to_have_text("3")
    keys.press("Enter")
    expect(deployment).to_have_text("b <i>")
    expect(tally).to_be_visible()
    keys.type("120")
    keys.press("Enter")
    expect(cy(page, "mwd-no-picture")).to_contain_text("Connect its drive")
    keys.press("Enter")
    expect(cy(page, "mwd-stored")).to_contain_text("120 × disc")
    keys.press("z")
    expect(tally).to_have_text("120")
    keys.press("Backspace")
    keys.press("Enter")
    expect(cy(page, "mwd-stored")).to_contain_text("Stored: 12 × disc")

    keys.press("t")
    expect(cy(page, "mwd-cell")).to_have_text(["3 ✓", "12 ✓", "seen"])
    cy(page, "mwd-cell").first.click()
    expect(tally).to_have_text("3 ✓")
    keys.press("n")
    expect(cy(page, "mwd-question")).to_contain_text("A person has seen it here")
    keys.press("Enter")
    keys.press("Escape")
    expect(cy(page, "mwd-question")).to_have_count(0)
    assert list(maxn_cells(scored.videos).values()) == [(3, "person"), (12, "person"), (None, "not counted")]
    points = [part for point in stored_points(scored.images) for part in point]
    assert points == pytest.approx([0.2, 0.8, 0.4, 0.5, 0.55, 0.45], abs=0.01)
