"""Test queues, cancellation and callback ownership in `JobScheduler`."""

import threading

import pytest
import shiboken6
from PySide6.QtCore import QObject

from visualizer.common.errors import CanceledError, InputError
from visualizer.ui.workers import JobQueue, JobScheduler

TIMEOUT_SECONDS = 60


@pytest.fixture
def scheduler(qapp):
    parent = QObject()
    scheduler = JobScheduler(parent)
    yield scheduler
    scheduler.shut_down()
    shiboken6.delete(parent)


def run_until_canceled(progress):
    while True:
        progress(0.5)


def raise_input_error(progress):
    raise InputError("invalid row")


def test_work_runs_on_a_worker_thread_and_its_callback_on_the_ui_thread(scheduler):
    threads = []
    scheduler.submit(
        lambda _: threading.current_thread(),
        lambda worker_thread: threads.extend([worker_thread, threading.current_thread()]),
        owner=scheduler,
        description="job",
    )
    scheduler.wait_for_foreground_jobs()
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_a_job_canceled_in_the_queue_never_starts(scheduler):
    calls = []
    running_job = scheduler.submit(run_until_canceled, owner=scheduler, description="first")
    scheduler.submit(calls.append, calls.append, owner=scheduler, description="second").cancel()
    running_job.cancel()
    scheduler.wait_for_foreground_jobs()
    assert calls == []


def test_destroying_the_owner_cancels_its_job(scheduler):
    owner = QObject()
    job = scheduler.submit(run_until_canceled, owner=owner)
    shiboken6.delete(owner)
    assert isinstance(job.future.exception(TIMEOUT_SECONDS), CanceledError)


@pytest.mark.parametrize("must_finish", [False, True])
def test_a_destroyed_owner_receives_no_result(scheduler, must_finish):
    owner = QObject()
    results = []
    job = scheduler.submit(
        lambda _: 7, results.append, owner=owner, description="job", must_finish=must_finish
    )
    assert job.future.result(TIMEOUT_SECONDS) == 7
    shiboken6.delete(owner)
    scheduler.wait_for_foreground_jobs()
    assert results == []
    assert job.token.is_canceled is not must_finish


def test_cancel_takes_one_job_at_a_time_and_a_save_last(scheduler):
    options = {"owner": scheduler, "description": "job"}
    jobs = [
        scheduler.submit(run_until_canceled, queue=JobQueue.FILE_IO, must_finish=True, **options),
        scheduler.submit(run_until_canceled, **options),
        scheduler.submit(run_until_canceled, queue=JobQueue.FILE_IO, **options),
    ]
    for expected in ([True, False, True], [True, False, False], [False, False, False]):
        scheduler.cancel_current_job()
        assert [job.is_active for job in jobs] == expected


@pytest.mark.parametrize("run_synchronously", [False, True])
def test_an_input_error_reaches_the_handler_or_else_the_signal(scheduler, run_synchronously):
    handled_errors = []
    signaled_errors = []
    scheduler.input_error_raised.connect(signaled_errors.append)
    options = {"owner": scheduler, "description": "job", "run_synchronously": run_synchronously}
    scheduler.submit(raise_input_error, on_input_error=handled_errors.append, **options)
    scheduler.submit(raise_input_error, **options)
    scheduler.wait_for_foreground_jobs()
    assert list(map(str, handled_errors)) == list(map(str, signaled_errors)) == ["invalid row"]


def test_an_unexpected_exception_reaches_the_exception_hook(scheduler, qtbot):
    with qtbot.captureExceptions() as exceptions:
        job = scheduler.submit(lambda _: 1 / 0, owner=scheduler, description="job")
        scheduler.wait_for_foreground_jobs()
    assert [exception_type for exception_type, _, _ in exceptions] == [ZeroDivisionError]
    assert job.has_failed


def test_shutdown_stops_a_job_that_is_waiting_for_the_ui_thread(scheduler):
    started = threading.Event()

    def signal_start_and_run(progress):
        started.set()
        run_until_canceled(progress)

    job = scheduler.submit(signal_start_and_run, owner=scheduler, description="job")
    assert started.wait(TIMEOUT_SECONDS)
    scheduler.shut_down()
    assert isinstance(job.future.exception(0), CanceledError)
