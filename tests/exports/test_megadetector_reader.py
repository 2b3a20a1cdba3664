import json

import pytest

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.megadetector_reader import read_megadetector


def batch_with(tmp_path, encoding="utf-8", **changes):
    detection = {"category": 1, "conf": "0.9", "bbox": [-0.01, 0.5, 0.51, 0.52]} | changes
    content = {
        "detection_categories": {"1": "fish"},
        "images": [{"file": "a.jpg", "detections": [detection]}],
    }
    (tmp_path / "md.json").write_text(json.dumps(content), encoding=encoding)
    return read_megadetector(tmp_path / "md.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_detector_json_as_other_tools_write_it(encoding, tmp_path):
    (found,) = batch_with(tmp_path, encoding).images[0].detections
    assert (found.category, found.conf, found.bbox) == ("1", 0.9, (0, 0.5, 0.5, 0.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [10, 20, 30, 40]}, "not in pixels"),
        ({"conf": 90}, "0.conf"),
        ({"category": "7"}, "category '7'"),
    ],
)
def test_detector_json_that_would_be_misread_is_refused(change, message, tmp_path):
    with pytest.raises(MwdError, match=message):
        batch_with(tmp_path, **change)
