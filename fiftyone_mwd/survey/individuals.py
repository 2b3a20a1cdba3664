"""The verbs by which people name individuals and keep the catalogue in order."""

from collections.abc import Sequence
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.identity.names import require_one_spelling, tidy_name
from fiftyone_mwd.identity.records import Photo, Region
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.identity_history import NamingResult, editing, record, take_back
from fiftyone_mwd.survey.pictures import keep_pictures
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document, root_dataset


def name_individual(
    samples: Samples,
    name: str | None,
    *,
    new: bool | None = None,
    overwrite: bool = False,
    by: str | None = None,
) -> NamingResult:
    """Confirms that these images show `name`. None, with `overwrite`, takes their names away.

    `new=True` refuses a name that is in use, and `new=False` one that is not.
    """
    survey = Survey.of(samples)
    with editing(survey):
        if name is not None:
            name = _known(survey, name) if new is False else _spelt(survey, name, must_be_free=bool(new))
        photos = _photos(survey, samples)
        for photo in () if overwrite else photos:
            if (photo.get(ID.INDIVIDUAL) or name) != name:
                raise MwdError(f"{_file(photo)} is named {photo[ID.INDIVIDUAL]!r} already.")
        result = _give(survey, photos, name, via="name", by=by)
    keep_pictures(survey, result.sample_ids if name else [])
    return result


def rule_out_individual(samples: Samples, name: str, *, by: str | None = None) -> NamingResult:
    """Records that these images do not show `name`, so that it is never again called their match."""
    survey = Survey.of(samples)
    with editing(survey):
        name, changes = _known(survey, name), {}
        theirs = _photos_of(survey, name)
        describing.describe(survey, survey.images, [s["_id"] for s in theirs], previews=True, report=silent)
        contents = [content for content, other in ID.names_by_photo(survey).items() if other == name]
        for photo in _photos(survey, samples):
            if photo.get(ID.INDIVIDUAL) == name:
                raise MwdError(f"{_file(photo)} is named {name!r}. Take that name away first.")
            # The answer is about the photo that was shown, whatever that is called later.
            shown = [one["photo"] for one in ID.candidates_of(photo) if one["photo"] in contents]
            earlier = photo.get(ID.NOT_SAME) or []
            changes[photo["_id"]] = {ID.NOT_SAME: list(dict.fromkeys([*earlier, *(shown or contents)]))}
        return record(survey, changes, via="rule out", by=by)


def locate_animal(
    samples: Samples, *, region: Region | None, direction: float | None, by: str | None = None
) -> NamingResult:
    """Says where the animal is, and where its head points, in degrees clockwise from up. None means: find it."""
    survey = Survey.of(samples)
    with editing(survey):
        changes = {}
        for photo in _photos(survey, samples):
            checked = Photo("", Path(photo["filepath"]), region=region, direction=direction)
            changes[photo["_id"]] = {
                ID.REGION: list(checked.region) if checked.region else None,
                ID.DIRECTION: checked.direction,
            }
        return record(survey, changes, via="locate", by=by)


def rename_individual(samples: Samples, name: str, new_name: str, *, by: str | None = None) -> NamingResult:
    """Renames every photo of `name` in the survey."""
    survey = Survey.of(samples)
    with editing(survey):
        name = _known(survey, name)
        new_name = _spelt(survey, new_name, must_be_free=True, replacing=name)
        return _give(survey, _photos_of(survey, name), new_name, via="rename", by=by)


def merge_individuals(samples: Samples, name: str, *, into: str, by: str | None = None) -> NamingResult:
    """Two names are one animal: every photo of `name` in the survey goes to `into`."""
    survey = Survey.of(samples)
    with editing(survey):
        name, into = _known(survey, name), _known(survey, into)
        if name == into:
            raise MwdError(f"{name!r} cannot be merged into itself.")
        return _give(survey, _photos_of(survey, name), into, via="merge", by=by)


def split_individual(samples: Samples, new_name: str, *, by: str | None = None) -> NamingResult:
    """One name is two animals: these, some of its photos, become `new_name`."""
    survey = Survey.of(samples)
    with editing(survey):
        photos = _photos(survey, samples)
        name, *others = {photo.get(ID.INDIVIDUAL) for photo in photos}
        if others or not name:
            raise MwdError("To split an individual, choose photos of that individual alone.")
        if len(photos) == len(_photos_of(survey, name)):
            raise MwdError(f"Those are all the photos of {name!r}. Rename it instead.")
        return _give(survey, photos, _spelt(survey, new_name, must_be_free=True), via="split", by=by)


def undo_naming(
    samples: Samples, action: NamingResult | str | None = None, *, by: str | None = None
) -> NamingResult:
    """Takes back one call of these verbs, or an import; by default this person's last. The history keeps both."""
    return take_back(Survey.of(samples), action.action if isinstance(action, NamingResult) else action, by=by)


def _give(
    survey: Survey, photos: Sequence[Document], name: str | None, *, via: str, by: str | None
) -> NamingResult:
    return record(survey, {photo["_id"]: {ID.INDIVIDUAL: name} for photo in photos}, via=via, by=by)


def _photos(survey: Survey, samples: Samples) -> list[Document]:
    collection = as_collection(samples)
    if root_dataset(collection).media_type == "video":
        raise MwdError(f"Names go on pictures, and these are videos. Use {survey.images.dataset.name}.")
    ids = select(survey, collection).images
    describing.describe(survey, survey.images, ids, previews=True, report=silent)
    found = survey.images.with_ids(ids, "filepath", F.ORIGIN, ID.INDIVIDUAL, ID.NOT_SAME, ID.MATCHES)
    photos = [photo for photo in found if photo.get(F.ORIGIN) != "negative"]
    if not photos:
        raise MwdError("There is no photo among these samples.")
    return photos


def _photos_of(survey: Survey, name: str) -> list[Document]:
    return list(survey.images.find({**F.REAL, ID.INDIVIDUAL: name}, "_id"))


def _known(survey: Survey, name: str) -> str:
    names = ID.names_in(survey)
    if name not in names and tidy_name(name) not in names:
        raise MwdError(f"No individual is named {name!r}.")
    return name if name in names else tidy_name(name)


def _spelt(survey: Survey, text: str, *, must_be_free: bool, replacing: str | None = None) -> str:
    name, others = tidy_name(text), [other for other in ID.names_in(survey) if other != replacing]
    require_one_spelling(name, others)
    if must_be_free and name in others:
        raise MwdError(f"There is an individual named {name!r} already. Choose another name, or merge.")
    return name


def _file(photo: Document) -> str:
    return Path(photo["filepath"]).name
