"""The verbs by which people name individuals and keep the catalogue in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.identity.names import is_name, require_one_spelling, tidy_name
from fiftyone_mwd.identity.records import Photo, Region
from fiftyone_mwd.survey.answers.history import Action, commit, editing, new_stamp
from fiftyone_mwd.survey.footage.pictures import keep_pictures
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.schema import declare_identity
from fiftyone_mwd.survey.store.selection import everything
from fiftyone_mwd.survey.store.survey import Survey


def name_individual(
    samples: Samples,
    name: str | None,
    *,
    new: bool | None = None,
    overwrite: bool = False,
    by: str | None = None,
) -> Action:
    """Confirms that these images show `name`. None, with `overwrite`, takes their names away.

    `new=True` refuses a name that is in use, and `new=False` one that is not.
    """
    with _naming(samples) as (survey, photos):
        if name is not None:
            name = _known(survey, name) if new is False else _spelt(survey, name, must_be_free=bool(new))
        for photo in () if overwrite else photos:
            if (photo.individual or name) != name:
                raise MwdError(f"{photo.path.name} is named {photo.individual!r} already.")
        stamp = new_stamp("name", by, f"{name or 'no name'} for {_words_for(photos)}")
        action = _give(survey, photos, name, stamp)
    keep_pictures(survey, action.sample_ids if name else [])
    return action


def rule_out_individual(samples: Samples, name: str, *, by: str | None = None) -> Action:
    """Records that these images do not show `name`, so that it is never again called their match."""
    with _naming(samples) as (survey, photos):
        name = _known(survey, name)
        theirs = [media_id for media_id, other in survey.images.names_by_photo().items() if other == name]
        for photo in photos:
            if photo.individual == name:
                raise MwdError(f"{photo.path.name} is named {name!r}. Take that name away first.")
            # The answer is about the photo that was shown, whatever that is called later.
            shown = [match.photo for match in photo.candidates if match.photo in theirs]
            photo.not_same = list(dict.fromkeys([*photo.not_same, *(shown or theirs)]))
        return commit(survey, photos, new_stamp("rule out", by, f"not {name} for {_words_for(photos)}"))


def locate_animal(
    samples: Samples, *, region: Region | None, direction: float | None, by: str | None = None
) -> Action:
    """Says where the animal is, and where its head points, in degrees clockwise from up. None means: find it."""
    with _naming(samples) as (survey, photos):
        for photo in photos:
            checked = Photo("", photo.path, region=region, direction=direction)
            photo.animal_region, photo.direction = checked.region, checked.direction
        return commit(survey, photos, new_stamp("locate", by, f"the animal's place in {_words_for(photos)}"))


def rename_individual(samples: Samples, name: str, new_name: str, *, by: str | None = None) -> Action:
    """Renames every photo of `name` in the survey."""
    with editing(survey := _catalogue(samples)) as images:
        name = _known(survey, name)
        new_name = _spelt(survey, new_name, must_be_free=True, replacing=name)
        stamp = new_stamp("rename", by, f"the renaming of {name} to {new_name}")
        return _give(survey, list(images.find(Q.named(name))), new_name, stamp)


def merge_individuals(samples: Samples, name: str, *, into: str, by: str | None = None) -> Action:
    """Two names are one animal: every photo of `name` in the survey goes to `into`."""
    with editing(survey := _catalogue(samples)) as images:
        name, into = _known(survey, name), _known(survey, into)
        if name == into:
            raise MwdError(f"{name!r} cannot be merged into itself.")
        stamp = new_stamp("merge", by, f"{name} merged into {into}")
        return _give(survey, list(images.find(Q.named(name))), into, stamp)


def split_individual(samples: Samples, new_name: str, *, by: str | None = None) -> Action:
    """One name is two animals: these, some of its photos, become `new_name`."""
    with _naming(samples) as (survey, photos):
        name, *others = {photo.individual for photo in photos}
        if others or not name:
            raise MwdError("To split an individual, choose photos of that individual alone.")
        if len(photos) == survey.images.count(Q.named(name)):
            raise MwdError(f"Those are all the photos of {name!r}. Rename it instead.")
        new_name = _spelt(survey, new_name, must_be_free=True)
        stamp = new_stamp("split", by, f"the splitting of {new_name} from {name}")
        return _give(survey, photos, new_name, stamp)


def _catalogue(samples: Samples) -> Survey:
    declare_identity(survey := open_survey(samples))
    return survey


@contextmanager
def _naming(samples: Samples) -> Iterator[tuple[Survey, list[Image]]]:
    """The photos among `samples`, to be changed."""
    collection = as_collection(samples)
    survey, within = prepare(collection)
    if root_dataset(collection).media_type == "video":
        raise MwdError(f"Names go on pictures, and these are videos. Use {survey.images.dataset.name}.")
    with editing(_catalogue(collection)) as images:
        if not (photos := images.plus(Image.matches).with_ids((within or everything(survey)).images, Q.REAL)):
            raise MwdError("There is no photo among these samples.")
        yield survey, photos


def _give(survey: Survey, photos: Sequence[Image], name: str | None, stamp: Stamp) -> Action:
    for photo in photos:
        photo.individual = name
    return commit(survey, photos, stamp)


def _words_for(photos: Sequence[Image]) -> str:
    return photos[0].name if len(photos) == 1 else plural(len(photos), "photo")


def _known(survey: Survey, name: str) -> str:
    names = survey.images.names()
    if name not in names and tidy_name(name) not in names:
        raise MwdError(f"No individual is named {name!r}.")
    return name if name in names else tidy_name(name)


def _spelt(survey: Survey, text: str, *, must_be_free: bool, replacing: str | None = None) -> str:
    name, others = tidy_name(text), [other for other in survey.images.names() if other != replacing]
    if not is_name(name):
        raise MwdError(
            f"{name!r} means that the animal has no name. Skip the photo, or give it a name of its own."
        )
    require_one_spelling(name, others)
    if must_be_free and name in others:
        raise MwdError(f"There is an individual named {name!r} already. Choose another name, or merge.")
    return name
