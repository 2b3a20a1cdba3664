"""Which files are one recording, and so stay on one side of every split."""

from collections.abc import Callable, Iterable, Sequence

from bson import ObjectId
from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.stereo import twins_of
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.survey import Survey


def join_recordings(survey: Survey, groups: Sequence[tuple[ObjectId, str]]) -> None:
    """Puts files into named groups. A video brings its other chapters and its frames along."""
    group_of = dict(groups)
    videos = {video.id: video for video in survey.videos.with_ids(group_of)}
    names = _joined((str(videos[key].recording), group) for key, group in groups if key in videos)
    for table in survey.tables:
        files = list(table.only(File.recording).having(File.recording, names))
        for file in files:
            file.recording = names[file.recording]
        table.save(files)
    for still in (stills := survey.images.only(Image.recording).with_ids(group_of)):
        still.recording = names.get(group_of[still.id], group_of[still.id])
    survey.images.save(stills)


def recordings_with_rigs(survey: Survey, deployments: Deployments) -> Callable[[str | None], str | None]:
    """Gives one name to the recordings that the cameras of a stereo rig made together."""
    twins = twins_of(deployments)
    recording = {key: file.recording for t in survey.tables for key, file in t.by_media_id(twins).items()}
    pairs = ((key, twin.media_id) for key in recording for twin in twins[key] if twin.media_id in recording)
    names = _joined((recording[one], recording[other]) for one, other in pairs)
    return lambda own: names.get(own or "", own)


def _joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each name with the last, in the alphabet, of all that are tied to it. A group's comes after any media id."""
    sets = DisjointSet()
    for one, other in pairs:
        sets.add(one)
        sets.add(other)
        sets.merge(one, other)
    return {name: last for names in sets.subsets() for last in [max(names)] for name in names}
