"""Cost estimates that decide whether work runs between two frames or on a worker thread."""

from visualizer.model.training.run import TrainingRun

EXPENSIVE_WORK_THRESHOLD = 5_000_000  # point count × weight count


def is_expensive_to_evaluate(run: TrainingRun) -> bool:
    return _estimate_forward_cost(run) > EXPENSIVE_WORK_THRESHOLD


def is_expensive_to_solve(run: TrainingRun) -> bool:
    weight_count = run.model.active_layers[-1].size  # the Hessian has one row and column per weight
    return (
        _estimate_forward_cost(run) * weight_count / 3 + weight_count**3 / 10
        > EXPENSIVE_WORK_THRESHOLD / 2
    )


def is_expensive_to_step(run: TrainingRun) -> bool:
    if is_expensive_to_evaluate(run):
        return True
    if not (run.model.is_linear and is_expensive_to_solve(run) and run.needs_convergence_check):
        return False
    # The convergence check may have to compute the optimum first, and uses the Hessian.
    is_large = (
        _estimate_forward_cost(run) * run.model.output_layer.shape[1]
        > EXPENSIVE_WORK_THRESHOLD * 0.75
    )
    return (
        run.metrics.objectives.cached_optimum is None
        or is_large
        or run.model.output_layer.size > 300
    )


def _estimate_forward_cost(run: TrainingRun) -> int:
    return len(run.points.labels) * sum(layer.size for layer in run.model.active_layers)
