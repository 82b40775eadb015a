"""The only owner of a window's worker threads."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from visualizer.common.errors import CanceledError, InputError, ProgressCallback, ignore_progress
from visualizer.ui.workers.job import Job, JobQueue

PROGRESS_INTERVAL_SECONDS = 0.03
PROGRESS_BAR_DELAY_SECONDS = 0.2  # a job that finishes sooner displays no progress bar
PROGRESS_BAR_TIMER_MS = 300  # longer than the delay, since a coarse timer can fire early


class JobScheduler(QObject):
    """Run jobs on worker threads, and their callbacks on the UI thread.

    A job with a description is a foreground job: the status bar displays it, and the user can
    cancel it. Any other job is a background job.
    """

    state_changed = Signal()  # a job finished, or its progress bar became due
    progress_changed = Signal()
    input_error_raised = Signal(object)
    _callback_posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: list[Job[Any]] = []
        self._executors: dict[JobQueue, ThreadPoolExecutor] = defaultdict(
            partial(ThreadPoolExecutor, max_workers=1)
        )
        self._is_shut_down = False
        self._callback_posted.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)

    @property
    def foreground_jobs(self) -> list[Job[Any]]:
        """The unfinished foreground jobs, in submission order."""
        return [job for job in self._jobs if job.description]

    @property
    def displayed_job(self) -> Job[Any] | None:
        """The job for the status bar to display, if one has run for long enough."""
        cutoff_time = time.monotonic() - PROGRESS_BAR_DELAY_SECONDS
        return _select_current_job(
            job for job in self.foreground_jobs if job.submit_time < cutoff_time
        )

    def submit[T](
        self,
        work: Callable[[ProgressCallback], T],
        on_result: Callable[[T], object] | None = None,
        *,
        owner: QObject,
        queue: JobQueue = JobQueue.COMPUTE,
        description: str = "",
        on_input_error: Callable[[InputError], object] | None = None,
        must_finish: bool = False,
        run_synchronously: bool = False,
    ) -> Job[T]:
        """Run `work(progress)` on the thread of `queue`, and return its job.

        `progress(fraction)` raises `CanceledError` once the job is canceled. On the UI thread,
        `on_result` receives the return value, or `on_input_error` receives an `InputError`
        (default: emit `input_error_raised`). Any other exception reaches `sys.excepthook`.

        Destroying `owner` discards both callbacks and cancels the job. If `must_finish` is true,
        as for a save, only the user or `shut_down` cancels the job, and a result is delivered
        even after a late cancellation. If `run_synchronously` is true, as for work that is known
        to be fast, the work and its callback run on this thread before `submit` returns.
        """
        job = Job[T](queue, description, must_finish)

        def deliver_result() -> None:
            try:
                result = job.future.result()
            except InputError as error:
                (on_input_error or self.input_error_raised.emit)(error)
            except CanceledError:
                return
            else:
                if on_result:
                    on_result(result)

        if run_synchronously:
            try:
                job.future.set_result(work(ignore_progress))
            except InputError as error:
                job.future.set_exception(error)
            job.is_finished = True
            self._run_callback(deliver_result)
            return job

        def finish_job() -> None:
            self._jobs.remove(job)
            job.is_finished = True
            QObject.disconnect(owner_connection)
            if self._is_shut_down:
                return
            # Any job can replace a cached property that a view has read, so the views update
            # after every job. A failed background job is excluded: updating would resubmit it.
            if description or not job.has_failed:
                self.state_changed.emit()
            if isValid(owner) and (must_finish or not job.token.is_canceled):
                deliver_result()

        owner_connection = owner.destroyed.connect(lambda: None if must_finish else job.cancel())
        self._jobs.append(job)
        if description:
            QTimer.singleShot(PROGRESS_BAR_TIMER_MS, self, self.state_changed.emit)
        job.future = self._executors[queue].submit(self._run_job, job, work)
        job.future.add_done_callback(lambda _: self._callback_posted.emit(finish_job))
        return job

    def cancel_current_job(self) -> None:
        """Cancel one foreground job: the oldest, and a `must_finish` job only as the last."""
        if job := _select_current_job(self.foreground_jobs):
            job.cancel()

    def cancel_scene_jobs(self, queue: JobQueue | None = None) -> None:
        """Cancel the foreground jobs of `queue` (default: all), except the `must_finish` ones."""
        for job in self.foreground_jobs:
            if queue in (None, job.queue) and not job.must_finish:
                job.cancel()

    def wait_for_foreground_jobs(self) -> None:
        """Process events, so that painting and Cancel work, until no foreground job remains."""
        event_loop = QEventLoop()
        while self.foreground_jobs:
            event_loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def shut_down(self) -> None:
        """Cancel every job, discard the callbacks, and join the worker threads."""
        self._is_shut_down = True
        for job in self._jobs:
            job.cancel()
        while self._executors:
            _, executor = self._executors.popitem()
            executor.shutdown()

    def _run_job[T](self, job: Job[T], work: Callable[[ProgressCallback], T]) -> T:
        """Call `work` with the progress callback of `job`, on a worker thread."""
        last_report_time = 0.0

        def report_progress(fraction: float) -> None:
            nonlocal last_report_time
            job.token.raise_if_canceled()
            job.progress_fraction = fraction
            if job.description and time.monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
                self.progress_changed.emit()
                self._yield_to_ui_thread(job)
                last_report_time = time.monotonic()

        job.token.raise_if_canceled()
        return work(report_progress)

    def _yield_to_ui_thread(self, job: Job[Any]) -> None:
        """Block until the UI thread has processed its events, so that it has the GIL for them."""
        acknowledged = threading.Event()
        self._callback_posted.emit(acknowledged.set)
        while not acknowledged.wait(PROGRESS_INTERVAL_SECONDS):
            job.token.raise_if_canceled()  # the UI thread may be joining this thread

    def _run_callback(self, callback: Callable[[], object]) -> None:
        try:
            callback()
        except InputError as error:
            self.input_error_raised.emit(error)


def _select_current_job(jobs: Iterable[Job[Any]]) -> Job[Any] | None:
    return min(jobs, key=lambda job: (job.token.is_canceled, job.must_finish), default=None)
