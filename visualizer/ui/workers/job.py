"""The state of a submitted job, its cancellation token, and the queues that run jobs."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto

from visualizer.common.errors import CanceledError


class JobQueue(Enum):
    """Each queue has one thread and runs its jobs in submission order, independent of the rest."""

    COMPUTE = auto()  # training and other computations that the user requests
    FILE_IO = auto()  # Open and Save share a thread, so that a read sees every earlier save
    EXPORT = auto()  # an animation can take minutes, and must not delay Save
    RECOVERY = auto()  # autosave, which must not wait for a large Open
    METRICS = auto()  # the values that the views display, and single training steps
    LANDSCAPE = auto()  # a loss landscape can take a minute, and must not delay the metrics
    PREVIEW = auto()  # images in dialogs


class CancellationToken:
    """A thread-safe request that a job stop at its next progress report."""

    def __init__(self) -> None:
        self._event = threading.Event()

    @property
    def is_canceled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        self._event.set()

    def raise_if_canceled(self) -> None:
        if self.is_canceled:
            raise CanceledError


@dataclass(eq=False)
class Job[T]:
    """A handle to submitted work. `JobScheduler.submit` describes the first three fields."""

    queue: JobQueue
    description: str
    must_finish: bool
    token: CancellationToken = field(default_factory=CancellationToken)
    future: Future[T] = field(default_factory=Future)
    submit_time: float = field(default_factory=time.monotonic)
    progress_fraction: float = 0.0
    is_finished: bool = False  # set on the UI thread, immediately before the callback runs

    @property
    def is_active(self) -> bool:
        """Whether the job is queued or running, and has not been canceled."""
        return not (self.is_finished or self.token.is_canceled)

    @property
    def has_failed(self) -> bool:
        """Whether the work raised an exception other than `CanceledError`."""
        return self.is_finished and not isinstance(self.future.exception(), CanceledError | None)

    def cancel(self) -> None:
        self.token.cancel()
