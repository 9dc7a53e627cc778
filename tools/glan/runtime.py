"""Where work runs and who hears about it. Nothing here changes a result."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import ceil, inf
from pathlib import Path
from typing import Annotated, Any, TypeVar

from glan.errors import GlanError, first_line, needs_extra, require
from glan.options import Options

Job = TypeVar("Job")
Result = TypeVar("Result")
_CGROUP = Path("/sys/fs/cgroup")

Progress = Callable[[str, int, int | None], None]
"""Called with a step's name, the units done, and the total where it is known."""


def usable_cores() -> int:
    """Cores within both the affinity mask and the container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no such cgroup version, or a quota of "max"
            quota, period = map(int, b" ".join((_CGROUP / n).read_bytes() for n in names).split())
            if quota > 0:
                return min(cores or 1, ceil(quota / period))
    return cores or 1


def usable_memory() -> float:
    """Bytes within both the machine's memory and the container's limit."""
    limits = [inf]
    with suppress(AttributeError, ValueError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int((_CGROUP / name).read_bytes()))
    return min(limits)


def _ignore(*_: object) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Reporting(Options):
    progress: Progress = _ignore
    notify: Callable[[str], None] = _ignore


@dataclass(frozen=True, kw_only=True)
class Runtime(Reporting):
    """Running"""

    threads: Annotated[int | None, "The default is every core that the process may use."] = None
    ray: Annotated[str | None, "Scan on the Ray cluster at this address."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.threads is None or self.threads > 0, "--threads must be 1 or more.")

    @property
    def workers(self) -> int:
        return self.threads or usable_cores()

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results in order. Jobs are drawn just ahead of need, so memory stays flat."""
        workers = self.workers
        pool = ThreadPoolExecutor(workers)
        try:
            futures = (pool.submit(work, job) for job in jobs)
            yield from _in_order(futures, lambda: workers + 2)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def meanwhile(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Starts the work on another thread, if there is one to spare. Call what it returns."""
        if self.workers == 1:
            return work
        pool = ThreadPoolExecutor(1)
        future = pool.submit(work)
        pool.shutdown(wait=False)
        return future.result

    def ahead(self, results: Iterator[Result]) -> Iterator[Result]:
        """Draws each result on another thread, while the caller uses the one before."""
        with ThreadPoolExecutor(1) as pool:
            upcoming = pool.submit(lambda: list(islice(results, 1)))
            while drawn := upcoming.result():
                upcoming = pool.submit(lambda: list(islice(results, 1)))
                yield drawn[0]

    def spread(
        self, work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """Like `map` over argument tuples, but on the Ray cluster if there is one."""
        if self.ray is None:
            return self.map(lambda arguments: work(*arguments), jobs)
        return _on_ray(self.ray, work, jobs)


def _in_order(futures: Iterable[Future[Result]], ahead: Callable[[], int]) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        while len(pending) > ahead():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _on_ray(
    address: str, work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]
) -> Iterator[Result]:
    with needs_extra("ray", "--ray"):
        import ray

    stored: dict[int, tuple[Any, Any]] = {}

    def shared(position: int, argument: Any) -> Any:
        """Send an index to the cluster once, and again only when it is replaced."""
        if position not in stored or stored[position][0] is not argument:
            stored[position] = (argument, ray.put(argument))
        return stored[position][1]

    try:
        if not ray.is_initialized():
            ray.init(address, logging_level="error", log_to_driver=False)
        task = ray.remote(work)
        futures = (
            task.remote(*(shared(*pair) for pair in enumerate(job))).future() for job in jobs
        )
        # Asked anew for each task, so that nodes that join a running cluster get work.
        yield from _in_order(futures, lambda: 2 * int(ray.cluster_resources().get("CPU", 1)) + 2)
    except (ray.exceptions.RayError, ConnectionError) as error:
        if isinstance(cause := getattr(error, "cause", None), GlanError):
            raise cause from None
        raise GlanError(f"Ray at {address} failed: {first_line(error)}.") from error
