"""A synthetic survey from baited cameras, with known species and counts."""

import av
from fiftyone import ViewField as F

from fiftyone_mwd.progress import silent
from fiftyone_mwd.resolver.maxn import maxn_of
from fiftyone_mwd.resolver.timelines import timelines
from fiftyone_mwd.survey.export.scope import files_in
from fiftyone_mwd.survey.export.season import SeasonReader
from fiftyone_mwd.survey.footage.places import deployments_of
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from tests.support.footage import RATE, SIZE
from tests.support.species import shoal

SPECIES = "disc (Discus aureus), square (Quadratus albus)"
SECONDS = {
    "reef/bay.mp4": [{}, {"disc": 1}, {"disc": 3}, {"disc": 1}, {}, {}, {}, {"square": 1}, {}],
    "sand/flat.mp4": [{}, {}, {"square": 1}, {}],
    "mud/deep.mp4": [{}, {}, {}],
}
"""The animals in each second of each video."""


def write_shoals(path, seconds, *, seed=0, tags=None):
    """`seconds` holds the counts for each second, as in `[{}, {"disc": 2}]`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as output:
        output.metadata.update(tags or {})
        stream = output.add_stream("libx264", RATE, options={"g": "15", "crf": "18", "preset": "ultrafast"})
        (stream.width, stream.height), stream.pix_fmt = SIZE, "yuv420p"
        for second, counts in enumerate(seconds):
            picture, _ = shoal(seed + second, **counts)
            for _ in range(RATE):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        output.mux(stream.encode())
    return path


def write_baited_card(folder):
    for number, (name, seconds) in enumerate(SECONDS.items()):
        write_shoals(
            folder / name, seconds, seed=100 * number, tags={"creation_time": "2024-07-01T09:00:00Z"}
        )
    return folder


def video(videos, name):
    return videos.match(F("mwd_source_name") == name)


def read_season(samples):
    survey = open_survey(samples)
    files = files_in(survey, samples, None)
    return SeasonReader(survey, files, MAIN_SCORES, None, deployments_of(survey)).season(silent)


def maxn(samples):
    """By deployment and species."""
    season = read_season(samples)
    return {
        (deployment.name, species.name): maxn_of(deployment, species)
        for deployment in timelines(season.read())
        for species in season.species
    }


def maxn_cells(samples):
    return {key: (one.number, one.decided_by) for key, one in maxn(samples).items()}
