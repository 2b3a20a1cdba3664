"""Other surveys' verdicts as examples for this one. Nothing here writes to them, or needs their drives."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.resolver.species_list import THE_ANIMAL
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.pictures import existing_pictures
from fiftyone_mwd.survey.footage.places import deployments_of
from fiftyone_mwd.survey.footage.recordings import recordings_with_rigs
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.species_history import species_list
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.teaching.training_set import Known, TrainingSet, blurred_negatives
from fiftyone_mwd.tables.species_labels import SpeciesLabel, name_key


def with_included(survey: Survey, own: TrainingSet, others: Sequence[Survey]) -> TrainingSet:
    """Footage that several hold counts once. This survey's word on it wins, and then the first other's."""
    if not others:
        return own
    footage, spoken = _SharedFootage([survey, *others]), [(survey, Resolver(survey))]
    examples = {e.key: replace(e, recording=f"{survey.name}/{e.recording or e.key}") for e in own.examples}
    unavailable, listed = own.unavailable, species_list(survey)

    def in_our_words(label: SpeciesLabel) -> SpeciesLabel | None:
        """None for a species that this survey does not ask about."""
        ours = listed.find(label.species)
        if ours is None:
            return label if label.species == THE_ANIMAL and not listed.species else None
        # Part of what is one species here says nothing of its absence or its number.
        if len(listed.members(ours.key)) > 1 and name_key(label.species) != name_key(ours.name):
            return SpeciesLabel(ours.name, True) if label.is_present else None
        return replace(label, species=ours.name)

    for other in others:
        known = Known(other)
        resolver = known.resolver
        if not resolver.judged:
            raise MwdError(
                f"{other.name} has no pictures marked present or empty, so there is nothing to include."
            )
        paths, keys = existing_pictures(survey, resolver.judged, other.work), {}
        for image in resolver.judged:
            key = footage.key_of(image)
            if any(footage.contradicts(earlier, said, image) for earlier, said in spoken):
                continue
            keys[image.media_id] = key
            if key in examples:
                continue
            if image.id in paths:
                recording = footage.recording_of(other, image)
                example = known.example(image, key, paths[image.id], recording)
                ours = sorted(
                    filter(None, map(in_our_words, example.species)), key=lambda one: one.is_present
                )
                species = tuple({label.species: label for label in ours}.values())
                examples[key] = replace(example, species=species, included_from=other.name)
            else:
                unavailable += 1
        blurred = {example.source for example in examples.values()}
        wanted = [theirs for theirs, key in keys.items() if key in examples and key not in blurred]
        for negative in blurred_negatives(other, [key for key in wanted if examples[keys[key]].present]):
            examples[negative.key] = replace(
                negative, source=keys[negative.source or ""], included_from=other.name
            )
        spoken.append((other, resolver))
    joined = [replace(example, recording=footage.joined(example.recording)) for example in examples.values()]
    return replace(own, examples=joined, unavailable=unavailable)


class _SharedFootage:
    """Ties together the files that show the same pictures in several surveys, and their recordings."""

    def __init__(self, surveys: Sequence[Survey]) -> None:
        self._rigs = {one.name: recordings_with_rigs(one, deployments_of(one)) for one in surveys}
        self._recordings = DisjointSet()
        self._common_id: dict[str, str] = {}
        self._local_id: dict[tuple[str, str], str] = {}
        first_seen: dict[str, tuple[str, str]] = {}
        for survey in surveys:
            for file in survey.files(Q.ORIGINALS, File.media_id, File.fingerprint, File.recording):
                marks = list(filter(None, (file.media_id, file.fingerprint)))
                own = file.media_id, self.recording_of(survey, file)
                first = next((first_seen[mark] for mark in marks if mark in first_seen), own)
                first_seen |= dict.fromkeys(marks, first)
                if first != own:
                    self._common_id[file.media_id] = first[0]
                    self._local_id[survey.name, first[0]] = file.media_id
                    self._recordings.add(first[1])
                    self._recordings.add(own[1])
                    self._recordings.merge(first[1], own[1])

    def recording_of(self, survey: Survey, file: File) -> str:
        """With its survey's name, since two seasons may each have a "dive 1"."""
        return f"{survey.name}/{self._rigs[survey.name](file.recording) or file.media_id}"

    def joined(self, recording: str | None) -> str | None:
        is_shared = recording in self._recordings
        return self._recordings[recording] if is_shared else recording

    def key_of(self, image: Image) -> str:
        """Its media id in the first survey that holds its file."""
        source = self._common_id.get(image.source_key)
        if source is None:
            return image.media_id
        return frame_id(source, image.seconds) if image.origin == "frame" else source

    def contradicts(self, survey: Survey, resolver: Resolver, image: Image) -> bool:
        """Whether that survey says something else of this picture, or of a span that holds it."""
        source = self._common_id.get(image.source_key, image.source_key)
        file = resolver.of(self._local_id.get((survey.name, source), source))
        word = file.on_frame(number := file.number_at(image.seconds)) or file.around(number)
        return word is not None and word.label != image.label
