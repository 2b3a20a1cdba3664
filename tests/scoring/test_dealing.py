import random
from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.scoring.dealing import ATTEMPTS, Dealer, Hand
from fiftyone_mwd.scoring.records import FileScores, ScoringJob


def jobs_of(videos, stills):
    kinds = ["video"] * videos + ["still"] * stills
    return [ScoringJob(str(index), Path(), kind) for index, kind in enumerate(kinds)]


@given(st.integers(0, 10_000), st.integers(0, 12), st.integers(0, 150), st.integers(0, 3))
def test_only_files_that_kill_their_worker_fail_and_after_a_bounded_number_of_attempts(
    seed, videos, stills, deadly_count
):
    chance, jobs = random.Random(seed), jobs_of(videos, stills)
    deadly = {job.key for job in chance.sample(jobs, min(deadly_count, len(jobs)))}
    dealer, hands = Dealer(jobs), [Hand(chance.randint(1, 4)) for _ in range(chance.randint(1, 3))]
    attempts, results = Counter(), []
    while dealer.unfinished:
        hand = chance.choice(hands)
        attempts.update(job.key for job in dealer.deal(hand))
        assert sum(job.kind == "video" for job in hand.files.values()) <= hand.decoders
        if deadly & set(hand.files):
            results += dealer.lose(hand, "killed")
        else:
            finished = [FileScores(key, "done") for key in hand.files if chance.random() < 0.7]
            dealer.take_back(hand, finished)
            results += finished
    assert sorted(scores.key for scores in results) == sorted(job.key for job in jobs)
    assert {scores.key for scores in results if scores.status == "failed"} == deadly
    assert all(attempts[key] == ATTEMPTS for key in deadly)


def test_a_decoder_that_falls_free_gets_the_next_video_while_the_others_work_on():
    dealer, hand = Dealer(jobs_of(5, 0)), Hand(3)
    assert [job.key for job in dealer.deal(hand)] == ["0", "1", "2"]
    dealer.take_back(hand, [FileScores("1", "done")])
    assert [job.key for job in dealer.deal(hand)] == ["3"]
