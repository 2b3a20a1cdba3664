import fiftyone.operators as foo
import numpy as np
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app.installing import PLUGIN_NAME, install_plugin
from tests.support.baited import maxn_cells, video
from tests.support.commands import run_mwd
from tests.support.species import shoal


def operator(name, dataset, selected=(), /, **params):
    install_plugin()
    done = foo.execute_operator(
        f"{PLUGIN_NAME}/{name}", dataset=dataset, selected=list(selected), params=params
    )
    return done.result["message"]


def test_the_forms_list_mark_and_show_species(counted, tmp_path):
    videos, bay = counted.videos, video(counted.videos, "bay.mp4")
    assert counted.findings.endswith("It sees square in 2 files, disc in 1 file.")
    operator("edit_species", videos, change="rename", species="square", name="box (Cubus albus)")
    operator("mark_verdict", videos, bay.values("id"), verdict="present", species="box", count=2)
    assert maxn_cells(videos)["reef", "box"] == (2, "person")
    assert mwd.list_species(videos)[1].scientific == "Cubus albus"

    for species, second, counts in (("disc", 1, {"disc": 1}), ("box", 7, {"square": 1})):
        assert f"sees {species}" in operator("show_species", videos, species=species)
        drawn = {
            n: frame.mwd_species_heatmap
            for n, frame in bay.first().frames.items()
            if frame.mwd_species_heatmap
        }
        assert (min(drawn) - 1) // 30 == second and {one.label for one in drawn.values()} == {species}
        heatmap, (((x, y),),) = drawn[min(drawn)].map, shoal(second, **counts)[1].values()
        row, column = np.unravel_index(heatmap.argmax(), heatmap.shape)
        assert (column + 0.5) / heatmap.shape[1] == pytest.approx(x, abs=0.2)
        assert (row + 0.5) / heatmap.shape[0] == pytest.approx(y, abs=0.2)
    mwd.backup(videos, tmp_path / "backup")
    assert not (tmp_path / "backup" / "frames.jsonl").read_text()


def test_the_command_changes_the_list_and_shows_it(untaught, name):
    shown = run_mwd("species", name, "--rename", "disc", "[bold]coin").stdout
    assert shown.split()[4:8] == ["1", "[bold]coin", "Discus", "aureus"]
