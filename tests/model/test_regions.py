"""The regions' outlines against argmax, and their shading against softmax."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from visualizer.model.classifier import Model
from visualizer.model.regions.curved import CurvedRegions, LogitGrid, compute_probability_contours
from visualizer.model.regions.linear import LinearRegions, clip_line_to_box
from visualizer.model.scaling import Scaling

WIDTH = 800
HEIGHT = 600
SEEDS = st.integers(0, 2**32 - 1)


def compute_area(outline):
    x, y = outline.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def create_voronoi_weights(rng, count, sharpness=1e-4):
    """Return weights whose regions are the Voronoi cells of random sites, so most are visible."""
    sites = rng.uniform(-100, 900, (count, 2))
    return sharpness * np.column_stack([2 * sites, -(sites**2).sum(axis=1)])


def sample_positions(rng, count=300):
    return rng.uniform(0, 1, (count, 2)) * (WIDTH, HEIGHT)


def compute_logits(weights, positions):
    return positions @ weights[:, :2].T + weights[:, 2]


def compute_probabilities(z):
    t = np.exp(z - z.max(axis=-1, keepdims=True))
    return t / t.sum(axis=-1, keepdims=True)


def create_linear_regions(weights):
    return LinearRegions(np.array(weights, float), np.arange(len(weights)), WIDTH, HEIGHT)


@given(SEEDS, st.integers(2, 32), st.sampled_from([1e-9, 1e-4, 1e6]))
def test_polygons_tile_the_view_and_agree_with_argmax(seed, count, sharpness):
    rng = np.random.default_rng(seed)
    weights = create_voronoi_weights(rng, count, sharpness)
    partition = create_linear_regions(weights)
    positions = sample_positions(rng)
    assert sum(compute_area(region.outlines[0]) for region in partition.regions) == pytest.approx(
        WIDTH * HEIGHT
    )
    predictions = compute_logits(weights, positions).argmax(axis=1)
    for label, (outline,) in partition.regions:
        assert (Path(outline).contains_points(positions) == (predictions == label)).all()
    for line, (first, second) in partition.boundaries:
        z = compute_logits(weights, line) / sharpness
        assert z[:, first] == pytest.approx(z.max(axis=1), abs=1e-4)
        assert z[:, second] == pytest.approx(z.max(axis=1), abs=1e-4)


@given(SEEDS, st.integers(2, 8))
def test_degenerate_boundaries_still_tile(seed, count):
    """Small integer weights give parallel, coincident and concurrent lines."""
    weights = np.unique(np.random.default_rng(seed).integers(-2, 3, (count, 3)), axis=0)
    weights *= (1, 1, 200)
    partition = create_linear_regions(weights)
    assert sum(compute_area(region.outlines[0]) for region in partition.regions) == pytest.approx(
        WIDTH * HEIGHT
    )
    # Every border between two regions is drawn, and drawn once.
    outlines = [region.outlines[0] for region in partition.regions]
    total_perimeter = sum(
        np.hypot(*(outline - np.roll(outline, 1, axis=0)).T).sum() for outline in outlines
    )
    boundary_lines = [line for line, _ in partition.boundaries]
    on_edge = [
        (np.ptp(line, axis=0) == 0) & np.isin(line[0], (0, WIDTH)) for line in boundary_lines
    ]
    on_edge = [
        edge[0] or (np.ptp(line[:, 1]) == 0 and line[0, 1] in (0, HEIGHT))
        for edge, line in zip(on_edge, boundary_lines, strict=True)
    ]
    inner_length = sum(
        np.hypot(*np.diff(line, axis=0)[0])
        for line, edge in zip(boundary_lines, on_edge, strict=True)
        if not edge
    )
    assert 2 * inner_length == pytest.approx(total_perimeter - 2 * (WIDTH + HEIGHT), abs=1e-6)


def test_classes_that_tie_everywhere_stay_neutral():
    assert create_linear_regions(np.zeros((3, 3))).regions == []
    partition = create_linear_regions([[1, 0, -400], [0, 0, 0], [0, 0, 0]])
    assert [(label, compute_area(outline)) for label, (outline,) in partition.regions] == [
        (0, 400 * HEIGHT)
    ]
    assert len(partition.boundaries) == 1


def get_patch_nodes(patch):
    rows, columns = np.indices(patch.values.shape)
    return np.stack(
        [patch.left + columns * patch.cell_size, patch.top + rows * patch.cell_size], axis=-1
    )


@given(SEEDS, st.integers(2, 10), st.sampled_from([0.5, 1, 4]))
def test_shading_is_the_softmax(seed, count, temperature):
    weights = create_voronoi_weights(np.random.default_rng(seed), count, 2e-5)
    partition = create_linear_regions(weights)
    for region in partition.regions:
        for label in (region.label, 0):
            patch = partition.compute_probability_patch(region, label, temperature)
            expected = compute_probabilities(
                compute_logits(weights, get_patch_nodes(patch)) / temperature
            )[..., label]
            assert np.abs(patch.values - expected).max() < 1e-5


@given(SEEDS, st.sampled_from([1e-2, 1, 1e90]))
def test_shading_of_a_steep_boundary_is_smooth_and_finite(seed, sharpness):
    partition = create_linear_regions(
        create_voronoi_weights(np.random.default_rng(seed), 6, sharpness)
    )
    for region in partition.regions:
        values = partition.compute_probability_patch(region, region.label, 0.01).values
        assert ((values >= 0) & (values <= 1.000001)).all()
        assert np.abs(np.diff(values, axis=0)).max() < 0.4


def test_an_extended_line_runs_from_edge_to_edge():
    assert sorted(clip_line_to_box([1, -1, -100], WIDTH, HEIGHT).tolist()) == [[100, 0], [700, 600]]
    assert clip_line_to_box([1, 0, 5], WIDTH, HEIGHT) is None
    assert clip_line_to_box([0, 0, 1], WIDTH, HEIGHT) is None


def create_logit_grid(layers, cells):
    model = Model.create_zeros([layer.shape for layer in layers])
    model = replace(model, active_mask=np.ones(len(layers[-1]), bool))
    pixels = Scaling(np.zeros(2), np.ones(2))
    return LogitGrid(model.with_active_layers(layers), pixels, WIDTH, HEIGHT, cells)


def test_contours_lie_at_their_probability():
    weights = create_voronoi_weights(np.random.default_rng(3), 4)
    grid = create_logit_grid([weights], 90)
    contours = compute_probability_contours(
        grid, np.arange(4), create_linear_regions(weights).regions, 1
    )
    assert len(contours) >= 6
    for label, level, line in contours:
        assert compute_probabilities(compute_logits(weights, line))[:, label] == pytest.approx(
            level, abs=0.01
        )


@pytest.mark.parametrize("seed", range(8))
def test_a_networks_regions_agree_with_argmax(seed):
    rng = np.random.default_rng(seed)
    first = rng.normal(0, 0.005, (25, 3))
    first[:, 2] = -(first[:, :2] * sample_positions(rng, 25)).sum(axis=1)
    last = rng.normal(0, 1, (2 + seed % 4, 26))
    partition = CurvedRegions(create_logit_grid([first, last], 120), np.arange(len(last)))

    def compute_network_logits(positions):
        return np.maximum(compute_logits(first, positions), 0) @ last[:, :-1].T + last[:, -1]

    positions = sample_positions(rng, 2000)
    z = compute_network_logits(positions)
    second, largest = np.sort(z, axis=1)[:, -2:].T
    is_unambiguous = largest - second > 0.05
    region_counts = np.zeros(len(positions), int)
    for label, outlines in partition.regions:
        inside = sum(Path(outline).contains_points(positions) for outline in outlines) % 2 == 1
        assert (inside == (z.argmax(axis=1) == label))[is_unambiguous].all()
        region_counts += inside
        patch = partition.compute_probability_patch(partition.regions[0], label, 1)
        expected = compute_probabilities(compute_network_logits(get_patch_nodes(patch)))[..., label]
        assert np.abs(patch.values - expected).max() < 1e-3
    assert (region_counts[is_unambiguous] == 1).all()
    # Within a small fraction of a cell of the true boundary, which argmax on the grid is not.
    for line, _ in partition.boundaries:
        second, largest = np.sort(compute_network_logits(line), axis=1)[:, -2:].T
        assert np.median(largest - second) < 0.005
