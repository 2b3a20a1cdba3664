"""The `amend` verb: changes to a survey that no other step may make in passing."""

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import Folder
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.work_folder import WorkFolder


def amend(samples: Samples, *, target: str | None = None, work_dir: Folder | None = None) -> None:
    """Respells the target, keeping every verdict, or says where the work folder has moved to.

    If the work folder is lost, `work_dir` may be a new one. Its frames are pulled again, but not its models.
    """
    survey = find_survey(samples)
    if survey is None:
        raise MwdError("This dataset is not a survey yet.")
    if not (target or work_dir):
        raise MwdError("Give a target or a work_dir.")
    if work_dir is not None:
        work = WorkFolder.at(work_dir)
        if survey.recorded_work.exists and not work.exists:
            raise MwdError(
                f"The work folder is still at {survey.recorded_work.path}. Move it to {work.path} first."
            )
        survey.point_at(work)
    if target:
        survey.settings.set("target", target)
