"""Storing what people say of species."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bson import ObjectId

from fiftyone_mwd.errors import some_of
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.resolver.answers import Answer, Span, SpeciesAnswer
from fiftyone_mwd.resolver.species_list import Species
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import PEOPLES_WORK, Stamp
from fiftyone_mwd.survey.store.image_table import ImageTable
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.species_history import Word, add_words, species_list, standing, words_on
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.labelled_files import Verdict

SpeciesAnswers = Mapping[Subject, Sequence[SpeciesAnswer]]
SEEN_AT_A_GLANCE_SECONDS = 10


def is_short(span: Span) -> bool:
    return span[1] - span[0] <= SEEN_AT_A_GLANCE_SECONDS


def naming(listed: Iterable[Species], keys: Iterable[str], subject: Subject) -> list[SpeciesAnswer]:
    """These species are there, and the other listed ones are not.

    Nobody has watched all of a long sighting or of a video, so there the others are ruled out of the shown frame alone.
    """
    named, span = set(keys), subject.span if isinstance(subject, Moment) else None
    is_long = bool(span and not is_short(span))
    return [
        SpeciesAnswer(one.key, one.key in named, in_frame_only=is_long and one.key not in named)
        for one in listed
    ]


def standing_words(
    survey: Survey, images: ImageTable, subjects: Iterable[Subject]
) -> dict[Subject, dict[str, Word]]:
    """By species key."""
    subjects = set(subjects)
    if not (subjects and images.can_hold(Image.species_history)):
        return {}
    videos = survey.videos.only(Video.media_id).with_ids(
        s.video_id for s in subjects if isinstance(s, Moment)
    )
    pictures = images.only(Image.source, Image.media_id).with_ids(
        s for s in subjects if isinstance(s, ObjectId)
    )
    sources = {video.id: video.media_id for video in videos}
    keys = {picture.id: (picture.source_key, "frame", picture.key) for picture in pictures}
    near = {*sources.values(), *(picture.source for picture in pictures)}
    last = standing(words_on(images.having(Image.source, near, Q.WITH_SPECIES)))

    def key_of(subject: Subject) -> tuple | None:
        if not isinstance(subject, Moment):
            return keys.get(subject)
        source = sources.get(subject.video_id, "")
        place = {"frame": frame_id(source, subject.seconds), "sighting": subject.span, "video": None}
        return source, subject.scope, place[subject.scope]

    return {subject: own for subject in subjects if (own := last.get(key_of(subject) or ()))}


def store_species(
    survey: Survey,
    species: SpeciesAnswers,
    homes: Mapping[Subject, Image],
    denied: Mapping[Subject, Verdict | None],
    changed: dict[ObjectId, Image],
    answer: Answer,
    stamp: Stamp,
) -> list[ObjectId]:
    """Adds the answers to their `homes`, and those to `changed`, which holds the one record of each image.

    Calling a subject empty withdraws the species that were seen there, and withdrawing its verdict all answers.
    """
    table, written = survey.images.plus(*PEOPLES_WORK), []
    earlier = standing_words(survey, table, [*denied, *species])
    listed = len(species_list(survey).species) if species else 0

    def add(image: Image, on: Answer, said: Sequence[SpeciesAnswer]) -> None:
        if said and image.origin != "negative":
            add_words(changed.setdefault(image.id, image), on, said, stamp)
            written.append(image.id)

    for subject, label in denied.items():
        words = [word for word in earlier.get(subject, {}).values() if word.said.is_present or not label]
        if words:
            add(words[0].image, about(subject, answer), [SpeciesAnswer(word.said.species) for word in words])
    for subject in (subject for subject in species if subject in homes):
        on, old = about(subject, answer), earlier.get(subject, {})
        said = [_keeping_count(one, old.get(one.species)) for one in species[subject]]
        # A video's likeliest frame is known to show a species only if the video holds no other.
        verdict, seen = homes[subject].answer, [one for one in said if one.is_present]
        is_alone = len(seen) == 1 and len(said) >= listed and verdict and not verdict.elsewhere
        add(homes[subject], replace(on, elsewhere=on.scope == "video" and not is_alone), said)
    return written


def about(subject: Subject, answer: Answer) -> Answer:
    return replace(answer, scope=subject.scope, span=subject.span) if isinstance(subject, Moment) else answer


def contradicts(new: SpeciesAnswer, old: SpeciesAnswer) -> bool:
    return new.is_present != old.is_present or (None not in (new.count, old.count) and new.count != old.count)


def in_words(survey: Survey, said: Sequence[SpeciesAnswer]) -> str:
    """For the history. Where some species are there, the absent ones go without saying."""
    names = {one.key: one.name for one in species_list(survey).asked(survey.target)}
    seen = [one for one in said if one.is_present]
    words = {True: "", False: "no ", None: "no answer on "}
    return some_of(
        (f"{one.count} × " if one.count and len(seen) == 1 else words[one.is_present])
        + names.get(one.species, "")
        for one in seen or said
    )


def _keeping_count(new: SpeciesAnswer, old: Word | None) -> SpeciesAnswer:
    """Naming a species again loses neither its count nor its points."""
    if old and new.is_present and new.points is None and not contradicts(new, old.said):
        return replace(new, count=new.count or old.said.count, points=old.said.points)
    return new
