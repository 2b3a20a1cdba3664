import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_query_recipes_give_what_they_say(sorted_card, name):
    found = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "recipes.md").read_text(), re.DOTALL):
        exec(block.replace("reef-2024", name), found)
    assert found["frame_numbers"] == [[31, 41, 51, 61]]
    assert found["pictures"].values("mwd_frame_number") == [31, 41, 51, 61]
    assert found["long_clips"].values("support") == [[26, 66]]
    assert found["best"].values("mwd_source_name") == ["animal.mp4", "water.mp4"]
    assert len(found["best_of_sightings"]) == 1
    table = found["table"]
    assert len(table) == 18 and table[table.probability > 0.5].seconds.tolist() == pytest.approx(
        [1, 4 / 3, 5 / 3, 2]
    )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
