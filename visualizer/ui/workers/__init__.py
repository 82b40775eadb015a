"""Run work on worker threads, and deliver its results on the UI thread."""

from visualizer.ui.workers.job import CancellationToken, Job, JobQueue
from visualizer.ui.workers.scheduler import JobScheduler

__all__ = ["CancellationToken", "Job", "JobQueue", "JobScheduler"]
