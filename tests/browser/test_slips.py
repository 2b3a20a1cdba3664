"""One slip in the App costs nobody's work, and no step leads nowhere."""

import re

import fiftyone as fo
from fiftyone import ViewField as F
from playwright.sync_api import expect

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app import jobs
from tests.support import footage
from tests.support.browser import choose_queue, cy, drag, open_review, open_timeline, show_panels
from tests.support.commands import wait_until
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.surveys import named, still, verdicts


def tag_in_the_grid(page, tag):
    cy(page, "action-tag-sample-labels").click()
    cy(page, "tagger-switch-sample").click()
    cy(page, "sample-tag-input").fill(tag)
    page.keyboard.press("Enter")
    page.get_by_text("Apply", exact=True).first.click()


def test_a_tag_with_nothing_selected_asks_before_it_replaces_answers(visit, sorted_card, tmp_path):
    images = sorted_card.images
    mwd.import_labels(images, write_class_folders(tmp_path / "labelled", 12))
    before = verdicts(images)
    page = visit(images.name)
    show_panels(page, "Samples", "mwd_survey")
    tag_in_the_grid(page, "FN")
    expect(cy(page, "mwd-tags")).to_contain_text("16 tags are waiting")
    assert images.count_sample_tags()["FN"] == 16, "looking converts nothing"
    cy(page, "mwd-collect-tags").click()
    expect(cy(page, "mwd-survey")).to_contain_text("FN on 16 pictures, which would replace 6 earlier answers")
    page.get_by_role("button", name="No, discard it").click()
    expect(cy(page, "mwd-survey")).not_to_contain_text("FN on 16")

    page.evaluate(
        "__foo__.executeOperator('prompt_user_for_operation', {operator_uri: '@fiftyone-mwd/mwd/mark_verdict'})"
    )
    form = page.locator(".MuiDialog-root")
    form.get_by_text("Empty", exact=True).click()
    expect(form).to_contain_text("Yes, replace 6 earlier verdicts")
    expect(form.get_by_role("button", name="Execute")).to_be_disabled()
    assert verdicts(images) == before


def test_an_answer_in_review_outranks_an_older_tag_and_can_be_withdrawn(visit, sorted_card):
    images = sorted_card.images
    first = images.first()
    images.select(first.id).tag_samples("FN")
    page = open_review(visit, images)
    expect(cy(page, "mwd-name")).to_have_text(first.mwd_source_name)
    page.keyboard.press("e")
    expect(cy(page, "mwd-stored")).to_contain_text("as empty")
    show_panels(page, "mwd_review", "mwd_survey")
    expect(cy(page, "mwd-verdicts-empty")).to_have_text("1 empty")
    assert [label for _, _, label in verdicts(images)] == ["empty"]

    cy(page, "mwd-review").press("ArrowLeft")
    expect(cy(page, "mwd-verdict")).to_have_text("empty")
    page.keyboard.press("x")
    expect(cy(page, "mwd-stored")).to_contain_text("has no verdict now")
    assert verdicts(images) == []


def test_a_contact_sheet_brings_back_what_was_left_out_and_keeps_what_was_stored(visit, name, tiny, tmp_path):
    for seed in range(14):
        footage.write_still(tmp_path / "card" / f"{seed:02}.jpg", seed=seed)
    images = mwd.sort(tmp_path / "card", name=name, model=tiny).scored.images
    page = open_review(visit, images)
    page.keyboard.press("c")
    expect(cy(page, "mwd-tile")).to_have_count(12)
    for index in (2, 5):
        cy(page, "mwd-tile").nth(index).click()
    for key in ("e", "ArrowLeft", "p"):
        page.keyboard.press(key)
    expect(cy(page, "mwd-stored")).to_have_text("Stored: 2 pictures as present")
    expect(cy(page, "mwd-tile")).to_have_count(2)
    page.keyboard.press("ArrowLeft")
    expect(cy(page, "mwd-tile").first).to_contain_text("Stays empty")
    page.keyboard.press("p")
    page.keyboard.press("ArrowRight")
    expect(cy(page, "mwd-tile")).to_have_count(2)
    page.keyboard.press("u")
    expect(cy(page, "mwd-stored")).to_have_text("Stored: 2 pictures as unusable")
    assert "".join(label[0] for label in images.values("mwd_verdict.label")) == "eepeepeeeeeeuu"


def test_the_blur_editor_stays_open_until_its_negative_is_stored(visit, sorted_card):
    page = open_review(visit, sorted_card.images, theme="light")
    expect(cy(page, "mwd-picture")).to_be_visible()
    page.keyboard.press("b")
    drag(page, cy(page, "mwd-regions"), (0.02, 0.7), (0.2, 0.9))
    expect(cy(page, "mwd-accept")).to_be_enabled()
    held = []
    page.route(
        "**/operators/execute",
        lambda route: held.append(route) if "blur_accept" in route.request.post_data else route.continue_(),
    )
    for key in ("Enter", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(cy(page, "mwd-blur-status")).to_have_text("Saving…")
    (request,) = wait_until(lambda: page.wait_for_timeout(50) or held)
    request.abort()
    expect(cy(page, "mwd-blur").locator("[data-cy=mwd-problem]")).to_contain_text("does not answer")
    expect(cy(page, "mwd-problem")).to_have_css("background-color", "rgb(198, 40, 40)")
    assert len(sorted_card.images.match(F("mwd_origin") == "negative")) == 0


def test_marking_a_picture_in_the_form_leaves_its_videos_verdict(visit, sorted_card):
    images = sorted_card.images
    (holder,) = mwd.mark(named(sorted_card.videos, "animal.mp4"), "present").sample_ids
    page = visit(images.name)
    show_panels(page, "Samples")
    page.evaluate("id => __foo__.executeOperator('set_selected_samples', {samples: [id]})", holder)
    page.evaluate(
        "__foo__.executeOperator('prompt_user_for_operation', {operator_uri: '@fiftyone-mwd/mwd/mark_verdict'})"
    )
    form = page.locator(".MuiDialog-root")
    expect(form).to_contain_text("Verdict on 1 picture")
    form.get_by_text("Empty", exact=True).click()
    form.get_by_role("button", name="Execute").click()
    wait_until(lambda: len(verdicts(images)) == 2)
    assert verdicts(images) == [("animal.mp4", "frame", "empty"), ("animal.mp4", "video", "present")]


def test_the_score_form_offers_an_earlier_round_and_a_double_click_queues_one_job(
    visit, sorted_card, tiny, tmp_path
):
    videos = sorted_card.videos
    mwd.import_labels(videos, write_class_folders(tmp_path / "labelled", 12))
    mwd.train(videos, settings=SMALL_QUICK, pool=0)
    mwd.score(videos, model=tiny)
    page = visit(videos.name)
    show_panels(page, "Samples", "mwd_survey")
    cy(page, "mwd-step-score").click()
    page.locator(".MuiDialog-root").get_by_text("Round 1").click()
    page.get_by_role("button", name="Execute").dblclick()
    expect(cy(page, "mwd-survey")).to_contain_text("Scores by round 1")
    expect(cy(page, "mwd-job")).to_have_attribute("data-state", "done")
    assert len(jobs.jobs_on([videos])) == 1


def test_the_panels_stay_open_between_videos_and_images_and_a_bar_finds_its_samples(visit, sorted_card, name):
    images = sorted_card.images
    mwd.mark(still(images, "animal.jpg"), "present")
    mwd.apply_threshold(name, float(f"{still(images, 'animal.jpg').first().mwd_prob - 1e-5:.6f}"))
    page = visit(name)
    show_panels(page, "Samples", "mwd_survey")
    expect(cy(page, "mwd-trade-off")).to_contain_text("So do 0 of the 1 animal")
    cy(page, "mwd-verdicts-present").click()
    expect(cy(page, "selector-dataset")).to_have_value(images.name)
    expect(cy(page, "entry-counts")).to_have_text("1 sample")
    page.get_by_role("button", name="Show the videos").click()
    expect(cy(page, "selector-dataset")).to_have_value(name)
    expect(page.get_by_role("button", name="Show the images")).to_be_visible()
    expect(cy(page, "entry-counts")).to_have_text("2 samples")


def test_the_current_view_queue_follows_the_grid_and_an_audit_covers_it(visit, sorted_card):
    images = sorted_card.images
    mwd.audit(images, size=5, seed=0)
    page = open_review(visit, images)
    expect(cy(page, "mwd-position")).to_have_text(re.compile(r"1 of \d\d"))
    page.evaluate(
        "view => __foo__.executeOperator('set_view', {view})", still(images, "water.jpg")._serialize()
    )
    expect(cy(page, "mwd-position")).to_have_text("1 of 1")
    choose_queue(page, "Audit (blind)")
    expect(cy(page, "mwd-picture")).to_be_visible()
    assert cy(page, "mwd-review").bounding_box() == {"x": 0, "y": 0, **page.viewport_size}


def test_the_timeline_leads_to_the_blur_editor_shows_a_drawn_sighting_and_leaves_photos_alone(
    visit, sorted_card, name
):
    videos, images = sorted_card.videos, sorted_card.images
    video = named(videos, "water.mp4").first()
    video.mwd_sightings.detections.append(fo.TemporalDetection(label="animal", support=[15, 19]))
    video.save()
    page = visit(name)
    show_panels(page, "Samples")
    open_timeline(page, video.id)
    wait_until(
        lambda: (
            page.keyboard.press("n")
            or page.wait_for_timeout(300)
            or "Frame 15" in cy(page, "mwd-frame").inner_text()
        )
    )
    page.keyboard.press("p")
    wait_until(lambda: images.match({"mwd_frame_number": 15}).values("mwd_outcome") == ["FN"])
    page.keyboard.press("b")
    drag(page, cy(page, "mwd-regions"), (0.02, 0.7), (0.2, 0.9))
    expect(cy(page, "mwd-accept")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(cy(page, "mwd-blur-status")).to_contain_text("The model gives it")
    page.keyboard.press("Escape")
    expect(cy(page, "mwd-blur")).to_have_count(0)
    expect(cy(page, "mwd-timeline")).to_be_visible()

    page.evaluate("__foo__.executeOperator('close_sample', {})")
    show_panels(page, "Samples", "mwd_survey")
    page.get_by_role("button", name="Show the images").click()
    expect(page.get_by_role("button", name="Show the videos")).to_be_visible()
    page.evaluate("id => __foo__.executeOperator('open_sample', {id})", images.first().id)
    expect(cy(page, "modal")).to_be_visible()
    expect(cy(page, "modal").get_by_text("Timeline", exact=True)).to_have_count(0)
