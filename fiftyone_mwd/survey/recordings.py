"""Which files are one recording, and so stay on one side of every split."""

from collections.abc import Callable, Iterable, Sequence

from bson import ObjectId
from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.stereo import twins_of
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.survey import Survey


def join_recordings(survey: Survey, groups: Sequence[tuple[ObjectId, str]]) -> None:
    """Puts files into named groups. A video brings its other chapters and its frames along."""
    ids = [sample_id for sample_id, _ in groups]
    videos = {v["_id"]: v for v in (survey.videos.with_ids(ids, F.RECORDING) if survey.videos else ())}
    names = _joined((videos[key][F.RECORDING], group) for key, group in groups if key in videos)
    for table in survey.tables:
        table.update(
            {
                s["_id"]: {F.RECORDING: names[s[F.RECORDING]]}
                for s in table.having(F.RECORDING, names, F.RECORDING)
            }
        )
    survey.images.update(
        {key: {F.RECORDING: names.get(group, group)} for key, group in groups if key not in videos}
    )


def recordings_with_rigs(survey: Survey, deployments: Deployments) -> Callable[[str | None], str | None]:
    """Gives one name to the recordings that the cameras of a stereo rig made together."""
    twins = twins_of(deployments)
    found = (s for table in survey.tables for s in table.having(F.MEDIA_ID, twins, F.MEDIA_ID, F.RECORDING))
    recording = {sample[F.MEDIA_ID]: sample[F.RECORDING] for sample in found}
    names = _joined(
        (recording[key], recording[twin.media_id])
        for key in recording
        for twin in twins[key]
        if twin.media_id in recording
    )
    return lambda own: names.get(own or "", own)


def _joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each name with the last, in the alphabet, of all that are tied to it. A group's comes after any media id."""
    sets = DisjointSet()
    for one, other in pairs:
        sets.add(one)
        sets.add(other)
        sets.merge(one, other)
    return {name: last for names in sets.subsets() for last in [max(names)] for name in names}
