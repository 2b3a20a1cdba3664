"""The `import_labels` verb: labels that exist already, as verdicts."""

from dataclasses import dataclass
from functools import partial

import fiftyone as fo

from fiftyone_mwd.errors import plural, unread_columns_sentence
from fiftyone_mwd.files import Folder
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.answers.importing import Imported, ImportResult, agreed, importing
from fiftyone_mwd.survey.answers.species_import import new_species_answers, with_species_of
from fiftyone_mwd.survey.answers.stating import answer_and_list
from fiftyone_mwd.survey.answers.tags import collect_survey_tags
from fiftyone_mwd.survey.footage.moments import Moment, Subject, moments_in
from fiftyone_mwd.survey.footage.recordings import join_recordings
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.display import configure_app
from fiftyone_mwd.tables.labelled_files import Verdict, read_labelled_files, verdict_of


@dataclass(frozen=True)
class ImportedLabels(ImportResult):
    unreadable: int
    """Videos with no frame to put a verdict on."""

    def __str__(self) -> str:
        counts = {
            "had the same verdict already.": self.same,
            "had another verdict already, which stands. To replace those, import with overwrite.": self.kept,
            "could not be read.": self.unreadable,
        }
        sentences = [f"{plural(count, 'file')} {words}" for words, count in counts.items() if count]
        unread = unread_columns_sentence(self.unread_columns)
        return " ".join(filter(None, [f"Stored {plural(self.count, 'verdict')}.", *sentences, unread]))


def import_labels(
    samples: Samples,
    source: Folder | None = None,
    *,
    from_field: str | None = None,
    target: str | None = None,
    as_species: bool = False,
    overwrite: bool = False,
    by: str | None = None,
    progress: OnProgress = silent,
) -> ImportedLabels:
    """Makes verdicts of the labels in a field, or in `source`: a table or a folder of class folders.

    Files that the survey lacks are added. Verdicts that are there already stand, unless `overwrite`.
    `target` is the label that means present. It also becomes the target of a survey that has none.
    A table may give species, counts and points. A class or a box's label is a species if the survey lists it,
    and with `as_species` they all are.
    """
    with importing(samples, source, from_field, read_labelled_files, progress) as (survey, labels, unread):
        labels, listed = with_species_of(survey, labels, as_species=as_species, target=target)
        agreed(survey, labels, lambda one: one.species, "lists of species")
        verdicts = agreed(survey, labels, partial(_verdict, target=target or survey.target), "labels")
        subjects: list[Subject] = [image.id for image in survey.images.only().with_ids(verdicts)]
        if videos := [str(video.id) for video in survey.videos.only().with_ids(verdicts)]:
            subjects += moments_in(survey, survey.videos.dataset.select(videos))
    join_recordings(survey, [(one.sample_id, f"group:{one.group}") for one in labels if one.group])
    collect_survey_tags(survey, by=by)
    files = {one: one.video_id if isinstance(one, Moment) else one for one in subjects}
    answers, holders = (
        {one: verdicts[file] for one, file in files.items()},
        Holders(survey, [] if overwrite else subjects),
    )
    earlier = {one: said.label for one in subjects if (said := holders.answer_on(one))}
    kept = {one for one, label in earlier.items() if answers[one] not in (None, label)}
    of_file = {one.sample_id: one.species for one in labels}
    given = {one: of_file[file] for one, file in files.items() if of_file[file] and one not in kept}
    species, kept_species = new_species_answers(survey, given, overwrite=overwrite)
    survey.state_target(survey.target or target)
    new = [(subject, label) for subject, label in answers.items() if label and subject not in earlier]
    action = answer_and_list(
        survey, listed, new, species, overwrite=True, by=by, via="import", report=progress
    )
    configure_app(survey)
    kept |= kept_species
    same = len(answers.keys() - kept - species.keys() - {subject for subject, _ in new})
    unreadable = len(verdicts) - len(answers)
    return ImportedLabels(
        **vars(action), same=same, kept=len(kept), unread_columns=unread, unreadable=unreadable
    )


def _verdict(one: Imported, target: str | None) -> Verdict | None:
    """None for a file of which a table says only that some species are not in it."""
    if isinstance(one.label, fo.Detections | fo.Polylines | fo.Keypoints):
        return "present" if one.label[type(one.label).__name__.lower()] else "empty"
    if isinstance(one.label, fo.Classifications) and one.species:
        return "present" if one.label.classifications else "empty"
    if one.species and not one.label:
        return None
    return verdict_of(one.label, target=target, where=one.where)
