import random
from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.scoring.records import FileScores, ScoringJob
from fiftyone_mwd.scoring.scheduling import ATTEMPTS, Assignment, Scheduler


def jobs_of(videos, stills):
    kinds = ["video"] * videos + ["still"] * stills
    return [ScoringJob(str(index), Path(), kind) for index, kind in enumerate(kinds)]


@given(st.integers(0, 10_000), st.integers(0, 12), st.integers(0, 150), st.integers(0, 3))
def test_only_files_that_kill_their_worker_fail_and_after_a_bounded_number_of_attempts(
    seed, videos, stills, deadly_count
):
    chance, jobs = random.Random(seed), jobs_of(videos, stills)
    deadly = {job.key for job in chance.sample(jobs, min(deadly_count, len(jobs)))}
    scheduler, assignments = (
        Scheduler(jobs),
        [Assignment(chance.randint(1, 4)) for _ in range(chance.randint(1, 3))],
    )
    attempts, results = Counter(), []
    while scheduler.unfinished:
        assignment = chance.choice(assignments)
        attempts.update(job.key for job in scheduler.assign(assignment))
        assert sum(job.kind == "video" for job in assignment.files.values()) <= assignment.decoders
        if deadly & set(assignment.files):
            results += scheduler.requeue(assignment, "killed")
        else:
            finished = [FileScores(key, "done") for key in assignment.files if chance.random() < 0.7]
            scheduler.finish(assignment, finished)
            results += finished
    assert sorted(scores.key for scores in results) == sorted(job.key for job in jobs)
    assert {scores.key for scores in results if scores.status == "failed"} == deadly
    assert all(attempts[key] == ATTEMPTS for key in deadly)


def test_a_decoder_that_falls_free_gets_the_next_video_while_the_others_work_on():
    scheduler, assignment = Scheduler(jobs_of(5, 0)), Assignment(3)
    assert [job.key for job in scheduler.assign(assignment)] == ["0", "1", "2"]
    scheduler.finish(assignment, [FileScores("1", "done")])
    assert [job.key for job in scheduler.assign(assignment)] == ["3"]
