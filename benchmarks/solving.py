"""Solve and `visualizer.fit` beside scikit-learn's fastest solver that is as exact."""

import statistics
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import visualizer
from benchmarks.timing import (
    limit_blas_threads,
    measure_median_seconds,
    measure_seconds,
    print_comparison,
    print_heading,
)
from benchmarks.window import create_clusters
from visualizer.model.training.problem import ObjectiveCache
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene, create_training_problem

CASES = ((600, 6), (10_000, 6), (100_000, 10), (1_000_000, 10), (3_000, 3), (250_000, 4))
SOLVERS = ("lbfgs", "newton-cholesky", "newton-cg")
TOLERANCES = (1e-4, 1e-5, 1e-6, 1e-7, 1e-8)
L2 = 1e-4
SAME_OBJECTIVE = 1e-7


def main(output_directory: Path) -> None:
    warnings.simplefilter("ignore")
    print_heading(
        f"Solve from the raw points, λ = {L2:g}; the peer must come within {SAME_OBJECTIVE:g}"
    )
    for point_count, class_count in CASES:
        dataset = create_clusters(point_count, class_count)
        settings = Settings(l2=L2)
        model = Scene.from_dataset(dataset, settings).run.model

        def solve_problem(dataset=dataset, settings=settings, model=model) -> float:
            return (
                ObjectiveCache(create_training_problem(dataset, settings), model)
                .get_optimum()
                .final_evaluation.value
            )

        with limit_blas_threads():
            optimum = solve_problem()
        solver, threads, fit = find_fastest_peer(dataset, optimum)
        x = np.ascontiguousarray(dataset.xy.T)
        y = dataset.labels.astype(int)
        from_python = partial(visualizer.fit, x, y, l2=L2)  # with the caller's own BLAS threads
        solver_times = []
        api_times = []
        peer_times = []
        for _ in range(5 if point_count < 200_000 else 1):  # interleaved, since timings drift
            with limit_blas_threads():
                solver_times.append(measure_median_seconds(solve_problem, 0.2))
            api_times.append(measure_median_seconds(from_python, 0.2))
            with threads():
                peer_times.append(
                    measure_median_seconds(fit, 0.2)
                    if point_count < 200_000
                    else measure_seconds(fit)
                )
        solver_times, api_times, peer_times = map(
            statistics.median, (solver_times, api_times, peer_times)
        )
        print_comparison(
            f"{point_count:,} points, {class_count} classes", solver_times, solver, peer_times
        )
        print_comparison("  the same through visualizer.fit", api_times, solver, peer_times)


def find_fastest_peer(
    dataset: Dataset, optimum: float, l2: float = L2, solvers: tuple[str, ...] = SOLVERS
) -> tuple[str, Callable, Callable]:
    """Return the fastest solver's name, thread context and fit, at its loosest exact tolerance."""
    x = np.ascontiguousarray(dataset.xy.T)
    y = dataset.labels
    candidates = []
    for solver in solvers:
        for tolerance in TOLERANCES:
            peer = LogisticRegression(
                alpha=l2 * len(y), solver=solver, tol=tolerance, max_iter=5000
            )
            duration = measure_seconds(partial(peer.fit, x, y))
            if candidates and duration > 2 * min(candidate[0] for candidate in candidates) + 0.05:
                break
            value = log_loss(y, peer.predict_proba(x)) + l2 / 2 * (peer.coef_**2).sum()
            if value <= optimum + SAME_OBJECTIVE:
                for threads in (nullcontext, limit_blas_threads):
                    with threads():
                        fit = partial(peer.fit, x, y)
                        time = (
                            measure_median_seconds(fit, 0.5)
                            if duration < 1
                            else measure_seconds(fit)
                        )
                        candidates.append((time, solver, threads, fit))
                break
    return min(candidates, key=lambda candidate: candidate[0])[1:]
