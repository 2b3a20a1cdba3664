"""Scoring on a Ray cluster that shares storage. Actors send scores back, and only the driver writes."""

import logging
import tempfile
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.model.backends import BackendChoice
from fiftyone_mwd.model.card import ModelCard
from fiftyone_mwd.model.folder import WEIGHTS, Model
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import Batch, FileScores, ScoringJob
from fiftyone_mwd.scoring.setup import BackendPlan

ATTEMPTS = 3
_STILLS_PER_CORE = 16


@dataclass(frozen=True)
class Seat:
    """Room for one model: a GPU with its share of the cores, or a whole machine without one."""

    node_id: str
    cores: int
    gpus: int


class Scorer:
    """An actor. The model travels to it as bytes, so only the footage need be on shared storage."""

    def __init__(
        self, card: ModelCard, weights: bytes, plan: BackendPlan, int8_files: dict[str, bytes], cores: int
    ) -> None:
        self._size, self._cores = card.preprocessing.size, cores
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        for name, content in {WEIGHTS: weights, **int8_files}.items():
            (folder / name).write_bytes(content)
        plan = replace(plan, int8_network=plan.int8_network and folder / plan.int8_network.name)
        self._backend = plan.start(Model(card, folder))

    def score(self, jobs: Sequence[ScoringJob], every: int) -> list[FileScores]:
        absent = [
            job
            for job in jobs
            if not job.path.is_file() or (job.is_original and media_id(job.path) != job.key)
        ]
        present = [job for job in jobs if job not in absent]
        batches = score_files(present, self._backend, self._size, every=every, workers=self._cores)
        reason = "a machine of the cluster does not see this file at this path"
        return [FileScores(job.key, "failed", reason, may_recover=True) for job in absent] + [
            scores for _, finished in batches for scores in finished
        ]


@contextmanager
def connected(address: str) -> Iterator[list[Seat]]:
    """Joins a running cluster. If any of its machines has a GPU, only the GPUs are used."""
    try:
        import ray
    except ImportError:
        raise MwdError('Scoring on a cluster needs Ray. In a clone, run: pip install ".[ray]"') from None
    if address == "local":
        raise MwdError("Give the address of a running Ray cluster. One machine needs no Ray.")
    joined_here = not ray.is_initialized()
    try:
        if joined_here:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise MwdError(f"Cannot reach a Ray cluster at {address}: {error}") from None
    try:
        yield seats_in(ray.nodes())
    finally:
        if joined_here:
            ray.shutdown()


def seats_in(nodes: Sequence[dict[str, Any]]) -> list[Seat]:
    machines = [
        (n["NodeID"], int(n["Resources"].get("CPU", 0)), int(n["Resources"].get("GPU", 0)))
        for n in nodes
        if n["Alive"]
    ]
    on_gpus = [Seat(node, cores // gpus, 1) for node, cores, gpus in machines for _ in range(gpus)]
    seats = on_gpus or [Seat(node, cores, 0) for node, cores, _ in machines if cores]
    if not seats:
        raise MwdError("No machine of the Ray cluster offers a CPU or a GPU")
    return seats


def choice_for(seats: Sequence[Seat]) -> BackendChoice:
    if seats[0].gpus:
        return BackendChoice("cuda", "float16", f"the cluster has {plural(len(seats), 'GPU')}")
    return BackendChoice("openvino", "float32", f"the cluster has {plural(len(seats), 'machine')} and no GPU")


def score_on_cluster(
    jobs: Sequence[ScoringJob], model: Model, plan: BackendPlan, seats: Sequence[Seat], *, every: int
) -> Generator[Batch, None, None]:
    """Yields as `score_files` does. A lost actor's files are tried again, each alone, `ATTEMPTS` times in all."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    int8_files = (
        {path.name: path.read_bytes() for path in plan.int8_network.parent.iterdir()}
        if plan.int8_network
        else {}
    )
    parts = [ray.put(part) for part in (model.card, (model.folder / WEIGHTS).read_bytes(), plan, int8_files)]

    def start(seat: Seat) -> Any:
        place = NodeAffinitySchedulingStrategy(seat.node_id, soft=False)
        actor = ray.remote(Scorer).options(num_cpus=seat.cores, num_gpus=seat.gpus, scheduling_strategy=place)
        return actor.remote(*parts, max(1, seat.cores))

    waiting, failures = deque(replace(job, preview=None) for job in jobs), Counter[str]()
    idle, busy = (
        [(seat, start(seat), 0) for seat in seats],
        dict[Any, tuple[Seat, Any, int, list[ScoringJob]]](),
    )
    try:
        while waiting or busy:
            while waiting and idle:
                seat, actor, losses = idle.pop()
                share = _next_share(waiting, max(1, seat.cores), failures)
                busy[actor.score.remote(share, every)] = (seat, actor, losses, share)
            if not busy:
                raise MwdError("Every worker of the Ray cluster was lost. Repeat the command to resume.")
            finished: list[FileScores] = []
            for call in ray.wait(list(busy), timeout=0.5)[0]:
                seat, actor, losses, share = busy.pop(call)
                try:
                    finished = ray.get(call)
                    idle.append((seat, actor, 0))
                except ray.exceptions.RayError as error:
                    ray.kill(actor)
                    if losses < ATTEMPTS and any(
                        node["NodeID"] == seat.node_id and node["Alive"] for node in ray.nodes()
                    ):
                        idle.insert(0, (seat, start(seat), losses + 1))
                    failures.update(job.key for job in share)
                    waiting.extend(job for job in share if failures[job.key] < ATTEMPTS)
                    reason = (
                        f"its worker was lost {ATTEMPTS} times ({str(error).strip().splitlines()[-1][:200]})"
                    )
                    finished = [
                        FileScores(job.key, "failed", reason, may_recover=True)
                        for job in share
                        if failures[job.key] >= ATTEMPTS
                    ]
            yield sum(len(scores.seconds) for scores in finished), finished
    finally:
        for _, actor, *_ in (*idle, *busy.values()):
            ray.kill(actor)


def _next_share(waiting: deque[ScoringJob], cores: int, failures: Counter[str]) -> list[ScoringJob]:
    """Enough to keep an actor's decoders busy. A file that may have killed a worker goes alone."""
    share = [waiting.popleft()]
    most = 1 if failures[share[0].key] else cores if share[0].kind == "video" else cores * _STILLS_PER_CORE
    while waiting and len(share) < most and waiting[0].kind == share[0].kind and not failures[waiting[0].key]:
        share.append(waiting.popleft())
    return share
