"""Z takes back the last thing that this person did, whole, says what it was, and survives a reload."""

import pytest
from playwright.sync_api import expect

import fiftyone_mwd as mwd
from tests.identity.synthetic_animals import photo_of, write_catalogue
from tests.support import footage
from tests.support.browser import cy, drag, hold_request, open_review, open_timeline, show_panels
from tests.support.surveys import named, verdicts


@pytest.fixture
def stills(name, tiny, tmp_path):
    for seed in range(4):
        footage.write_still(tmp_path / "card" / f"{seed}.jpg", seed=seed)
    return mwd.sort(tmp_path / "card", name=name, model=tiny).scored.images


def labels(images):
    return images.match({"mwd_origin": "still"}).sort_by("filepath").values("mwd_verdict.label")


def negatives(images):
    return images.match({"mwd_origin": "negative"}).values("mwd_verdict.label")


def press_on(page, file, key):
    expect(cy(page, "mwd-name")).to_have_text(file)
    page.keyboard.press(key)


def blur(page):
    page.keyboard.press("b")
    drag(page, cy(page, "mwd-regions"), (0.02, 0.7), (0.2, 0.9))
    expect(cy(page, "mwd-accept")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-blur-status")).to_contain_text("The model gives it")


def show_the_grid(page):
    show_panels(page, "Samples")
    expect(cy(page, "mwd-review")).to_have_count(0)


def reload(page):
    page.reload()
    page.wait_for_function("'mwdLoad' in window")


def undo(page, summary):
    expect(cy(page, "mwd-undo")).to_have_attribute("title", f"Undo: {summary}")
    page.keyboard.press("z")
    expect(cy(page, "mwd-stored")).to_have_text(f"Undone: {summary}")


def test_a_blur_is_undone_whole_and_comes_back_with_the_verdict_that_a_slip_replaced(visit, stills):
    page = open_review(visit, stills)
    expect(cy(page, "mwd-undo")).to_be_disabled()
    press_on(page, "0.jpg", "p")
    expect(cy(page, "mwd-name")).to_have_text("1.jpg")
    blur(page)
    page.keyboard.press("Enter")
    press_on(page, "1.jpg", "e")
    expect(cy(page, "mwd-stored")).to_have_text("Stored: 1.jpg as empty")
    assert negatives(stills) == []

    undo(page, "empty for 1.jpg")
    expect(cy(page, "mwd-verdict")).to_have_text("present")
    assert (labels(stills), negatives(stills)) == (["present", "present", None, None], ["empty"])

    undo(page, "the blurring of 1.jpg")
    expect(cy(page, "mwd-verdict")).to_have_count(0)
    expect(cy(page, "mwd-name")).to_have_text("1.jpg")
    assert (labels(stills), negatives(stills)) == (["present", None, None, None], [])
    assert len(stills.exists("mwd_regions")) == 0


def test_review_undoes_after_another_tab_or_a_reload_and_goes_back_to_the_picture(visit, stills):
    page = open_review(visit, stills)
    for file, key in (("0.jpg", "p"), ("1.jpg", "e"), ("2.jpg", "u")):
        press_on(page, file, key)
    expect(cy(page, "mwd-stored")).to_have_text("Stored: 2.jpg as unusable")

    for leave, file, verdict in ((show_the_grid, "2.jpg", "unusable"), (reload, "1.jpg", "empty")):
        leave(page)
        show_panels(page, "mwd_review")
        expect(cy(page, "mwd-undoable")).to_have_text(f"Z would undo: {verdict} for {file}")
        expect(cy(page, "mwd-picture")).to_be_visible()
        cy(page, "mwd-undo").click()
        expect(cy(page, "mwd-stored")).to_have_text(f"Undone: {verdict} for {file}")
        expect(cy(page, "mwd-name")).to_have_text(file)
    assert labels(stills) == ["present", None, None, None]


def test_quick_keys_stay_in_order_and_a_z_for_a_lost_answer_spares_the_one_before(visit, stills):
    page = open_review(visit, stills)
    press_on(page, "0.jpg", "u")
    expect(cy(page, "mwd-stored")).to_have_text("Stored: 0.jpg as unusable")

    held = hold_request(page, "answer")
    press_on(page, "1.jpg", "p")
    press_on(page, "2.jpg", "p")
    press_on(page, "3.jpg", "z")
    page.keyboard.press("z")
    page.keyboard.press("e")  # not for 3.jpg, which is still on screen
    held().continue_()
    expect(cy(page, "mwd-stored")).to_have_text("Undone: present for 1.jpg")
    assert labels(stills) == ["unusable", None, None, None]

    held = hold_request(page, "answer")
    press_on(page, "1.jpg", "e")
    page.keyboard.press("z")
    held().abort()
    expect(cy(page, "mwd-stored")).to_have_text("Nothing undone, as that was not stored")
    expect(cy(page, "mwd-name")).to_have_text("1.jpg")
    assert labels(stills) == ["unusable", None, None, None]
    undo(page, "unusable for 0.jpg")


def test_an_answer_on_a_sighting_or_in_the_timeline_is_undone_from_a_new_page(visit, sorted_card, name):
    videos, images = sorted_card.videos, sorted_card.images
    page = open_review(visit, videos)
    press_on(page, "animal.mp4", "p")
    expect(cy(page, "mwd-stored")).to_have_text("Stored: animal.mp4 as present")
    page.close()
    page = visit(name)
    show_panels(page, "mwd_review")
    press_on(page, "water.mp4", "z")
    expect(cy(page, "mwd-name")).to_have_text("animal.mp4")
    assert verdicts(images) == []

    water = named(videos, "water.mp4")
    mwd.mark(water, "empty")
    show_panels(page, "Samples")
    open_timeline(page, water.first().id)
    blur(page)
    page.keyboard.press("z")
    expect(cy(page, "mwd-stored")).to_contain_text("Undone")
    assert verdicts(images) == [("water.mp4", "video", "empty")]
    for key in "xz":  # this frame has no verdict of its own to withdraw
        page.keyboard.press(key)
    expect(cy(page, "mwd-stored")).to_contain_text("Nothing undone")
    expect(cy(page, "mwd-mark")).to_have_count(1)
    page.keyboard.press("z")
    expect(cy(page, "mwd-mark")).to_have_count(0)


def test_identify_undoes_an_import_before_a_name_also_after_a_reload(visit, name, tmp_path):
    mwd.import_names(name, write_catalogue(tmp_path / "known", range(2)))
    photo_of(1, tmp_path / "new", day=5, direction=200)
    images = mwd.ingest(name, tmp_path / "new").images
    mwd.match(name)
    page = visit(images.name)
    show_panels(page, "mwd_identify")
    cy(page, "mwd-same").click()
    expect(cy(page, "mwd-stored")).to_have_text("Stored: animal-1-day-5.jpg as animal 1")
    mwd.import_names(name, write_catalogue(tmp_path / "more", [7]))

    undo(page, "the import of 1 name")
    assert images.count_values("mwd_individual") == {"animal 0": 1, "animal 1": 2, None: 1}

    reload(page)
    show_panels(page, "mwd_identify")
    expect(cy(page, "mwd-advice")).to_be_visible()
    undo(page, "animal 1 for animal-1-day-5.jpg")
    expect(cy(page, "mwd-query")).to_have_text("animal-1-day-5.jpg")
    assert images.count_values("mwd_individual") == {"animal 0": 1, "animal 1": 1, None: 2}


def test_z_after_a_rename_and_a_name_given_elsewhere_leaves_one_animal(visit, name, tmp_path):
    mwd.import_names(name, write_catalogue(tmp_path / "known", [0]))
    photo_of(0, tmp_path / "new", day=5, direction=200)
    images = mwd.ingest(name, tmp_path / "new").images
    page = visit(images.name)
    show_panels(page, "mwd_identify")
    page.get_by_role("button", name="Catalogue (1)").click()
    cy(page, "mwd-individual").click()
    page.get_by_role("button", name="Rename").click()
    cy(page, "mwd-name-field").fill("Ada")
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-individual-name")).to_have_text("Ada")
    mwd.name_individual(images.skip(1), "Ada")

    undo(page, "Ada for animal-0-day-5.jpg")
    assert images.values("mwd_individual") == ["Ada", None]
    undo(page, "the renaming of animal 0 to Ada")
    expect(cy(page, "mwd-individual")).to_contain_text("animal 0")
    assert images.values("mwd_individual") == ["animal 0", None]
