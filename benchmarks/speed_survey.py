"""The parts of the speed benchmark that need FiftyOne."""

import shutil
import time
import uuid

import fiftyone as fo
import numpy as np

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.store.opening import survey_named


def end_to_end(model, video, calibrations):
    """From the folder to stored scores, sightings and best frames, in a survey that is calibrated already."""
    survey = survey_named(f"speed-{uuid.uuid4().hex[:6]}")
    shutil.copytree(calibrations, survey.work.calibrations)
    started = time.perf_counter()
    videos = mwd.sort(video.parent, name=survey.name, model=model).scored.videos
    seconds = time.perf_counter() - started
    return [np.array(frames) for frames in videos.values("frames.mwd_prob")], seconds


def apply_model(model, video, every):
    if not shutil.which("ffmpeg"):
        return "apply_model was not measured, as it needs ffmpeg on PATH"
    dataset, wrapped = fo.Dataset(), mwd.load_model(model)
    dataset.add_sample(fo.Sample(str(video)))
    dataset.compute_metadata()
    started = time.perf_counter()
    dataset.apply_model(wrapped, "scores", batch_size=16, skip_failures=False)
    frames, seconds = dataset.count("frames.scores"), time.perf_counter() - started
    rate = frames / seconds
    return f"apply_model scores every frame, {rate:.2f} a second, which gets as far as {rate / every:.2f} of ours"
