import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from fiftyone_mwd.array_cache import ArrayCache
from fiftyone_mwd.progress import silent
from fiftyone_mwd.training.cache import PictureCache
from fiftyone_mwd.training.examples import Example
from tests.support import footage

ANY_ARRAY = arrays(
    st.sampled_from([bool, np.uint8, np.int64, np.float16, np.float32, np.float64]),
    array_shapes(min_dims=0, min_side=0),
)


@given(values=ANY_ARRAY)
def test_arrays_come_back_as_they_were_however_they_lay_in_memory(tmp_path_factory, values):
    cache = ArrayCache(tmp_path_factory.getbasetemp() / "arrays")
    views = {"plain": values, "transposed": values.T, "reversed": np.flip(values)}
    cache.write("id@1.5", views)
    stored = cache.read("id@1.5")
    for name, view in views.items():
        np.testing.assert_array_equal(stored[name], view, strict=True)


@pytest.mark.parametrize("kept_bytes", [0, 5, 30, -1])
def test_an_entry_is_computed_once_and_again_if_it_is_cut_short(tmp_path, kept_bytes):
    cache, numbers = ArrayCache(tmp_path), iter(range(5))

    def number():
        return cache.get("key", lambda: {"values": np.full(9, next(numbers))})["values"][0]

    assert (number(), number()) == (0, 0)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert (number(), number()) == (1, 1)


def test_a_pictures_damaged_entry_is_computed_again_and_other_files_are_not_read(tmp_path):
    example = Example("key", footage.write_still(tmp_path / "a.jpg"))
    cache = PictureCache(tmp_path, (8, 8), lambda pictures: pictures, stage="Reading")
    np.save(tmp_path / "key.npy", np.zeros((8, 8, 3), np.uint8))
    assert example not in cache
    cache.fill([example], silent)
    (tmp_path / "key.safetensors").write_bytes(b"damaged")
    assert np.array_equal(cache[example], example.picture((8, 8)))


def test_a_writer_that_is_killed_leaves_the_entry_whole(tmp_path):
    cache = ArrayCache(tmp_path)
    cache.write("key", {"values": np.ones(4)})
    script = (
        "import os, pathlib, sys; from fiftyone_mwd.array_cache import ArrayCache\n"
        "os.fsync = lambda file: os._exit(9)\n"
        "ArrayCache(pathlib.Path(sys.argv[1])).write('key', {'values': [1, 2, 3, 4]})"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert cache.keys() == ["key"] and cache.read("key", "values", rows=[3, 0])["values"].tolist() == [1, 1]
    cache.write("key", {"values": np.zeros(4)}, tidy=True)
    assert len(list(tmp_path.iterdir())) == 1
