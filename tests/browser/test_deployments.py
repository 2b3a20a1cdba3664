from playwright.sync_api import expect

import fiftyone_mwd as mwd
from tests.support import footage
from tests.support.browser import cy, drag, open_timeline, show_panels
from tests.support.deployments import write_drop


def test_deck_time_is_dragged_in_the_timeline_and_the_sheet_is_edited_in_its_panel(
    visit, name, indexed, tmp_path
):
    write_drop(tmp_path / "card" / "D1")
    footage.write_video(tmp_path / "card" / "D2" / "a.mp4", 30, seed=50)
    videos = mwd.sort(tmp_path / "card", name=name, model=indexed, every=15).scored.videos
    first = videos.sort_by("filepath").first()
    page = visit(name)
    show_panels(page, "Samples")
    open_timeline(page, first.id)

    counted, curve = cy(page, "mwd-counted"), cy(page, "mwd-curve")
    expect(cy(page, "mwd-left-out")).to_have_text("On deck? Proposed")
    expect(counted).to_contain_text("from 0:03.0 to 0:13.0")
    drag(page, curve, (3 / 8, 0.5), (0.5, 0.5))
    expect(counted).to_contain_text("9.0 s of effort, from 0:04.0")
    expect(cy(page, "mwd-frame")).to_contain_text("0:04.0")
    row = mwd.list_deployments(videos)[0]
    assert (round(row.start_seconds, 1), row.start_by, row.end_by) == (4, "person", "proposal")
    page.keyboard.press("z")
    expect(counted).to_contain_text("from 0:03.0")
    cy(page, "mwd-chapter").last.click()
    expect(cy(page, "mwd-start-handle")).to_have_css("opacity", "0.35")
    drag(page, curve, (5 / 8, 0.5), (0.5, 0.5))
    expect(counted).to_contain_text("to 0:12.0")
    page.evaluate("__foo__.executeOperator('close_sample', {})")
    expect(cy(page, "modal")).to_have_count(0)

    show_panels(page, "mwd_deployments")
    page.get_by_label("Site of D1").fill("<b>Reef")
    page.keyboard.press("Enter")
    page.keyboard.type("Bay")
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-stored")).to_have_text("Stored the site of D2.")
    page.get_by_label("Soak (min) of all").fill("0.1")
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-effort").first).to_have_text("6.0 s in 2 videos")
    position = page.get_by_label("Latitude, longitude of D1")
    position.fill("145, 14")
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-problem")).to_contain_text("'145' is not a latitude")
    expect(position).to_have_value("")
    page.get_by_role("button", name="Confirm").click()
    expect(cy(page, "mwd-stored")).to_have_text("Stored the counted time of D1.")
    rows = mwd.list_deployments(videos)
    assert [(row.site, row.soak_seconds, row.start_by) for row in rows] == [
        ("<b>Reef", 6, "person"),
        ("Bay", 6, None),
    ]
    cy(page, "mwd-undo").click()
    expect(page.get_by_role("button", name="Confirm")).to_be_visible()
