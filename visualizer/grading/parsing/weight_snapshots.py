"""Weights that a log states beside its losses, at several steps of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.grading.limits import MAX_SNAPSHOT_COUNT
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.parser import Block
from visualizer.grading.parsing.weight_layouts import WeightLayout, enumerate_layouts
from visualizer.scene.scene import Scene


class WeightSnapshot(NamedTuple):
    """The weights that accompany one loss of a log."""

    loss_index: int
    line_number: int
    layouts: Sequence[WeightLayout]  # empty if the numbers do not form weights


def split_logged_weights(
    blocks: Sequence[Block], loss_count: int, scene: Scene, names: KeyNames
) -> tuple[dict[int, list[Block]], list[Block]]:
    """Separate the weights that alternate with `loss_count` logged losses from the final weights.

    Return the former by the index of their loss, and the latter.
    """
    groups = {count: list(group) for count, group in groupby(blocks, lambda b: b.loss_count)}
    if len(groups) < 2:
        return {}, list(blocks)
    first_group = groups[min(groups)]
    if len(groups) == 2 and not _try_layouts(first_group, scene, names):
        return {}, list(blocks)  # a loss between W and b
    if min(groups):  # each set of weights follows its loss, and the final weights may follow all
        row_count = sum(len(block.rows) for block in first_group)
        groups[max(groups)], final_blocks = _split_rows(groups[max(groups)], row_count)
        return {count - 1: group for count, group in groups.items()}, final_blocks
    final_blocks = groups.pop(loss_count, [])
    return groups, final_blocks


def read_snapshots(
    blocks_by_loss: Mapping[int, Sequence[Block]], scene: Scene, names: KeyNames
) -> list[WeightSnapshot]:
    """Return a snapshot for each entry of `blocks_by_loss`, whose keys are indices of losses."""
    if len(blocks_by_loss) > MAX_SNAPSHOT_COUNT:
        raise InputError(
            tr("The log states weights at more than {limit:,} steps.", limit=MAX_SNAPSHOT_COUNT)
        )
    return [
        WeightSnapshot(index, blocks[0].rows[0].line_number, _try_layouts(blocks, scene, names))
        for index, blocks in blocks_by_loss.items()
    ]


def _try_layouts(blocks: Sequence[Block], scene: Scene, names: KeyNames) -> list[WeightLayout]:
    try:
        return enumerate_layouts(blocks, scene, names)
    except InputError:
        return []


def _split_rows(blocks: Sequence[Block], row_count: int) -> tuple[list[Block], list[Block]]:
    """Return the first `row_count` rows of `blocks`, and the others."""
    head = []
    tail = []
    for block in blocks:
        if rows := block.rows[:row_count]:
            head.append(replace(block, rows=rows))
        if rest := block.rows[row_count:]:
            tail.append(replace(block, rows=rest))
        row_count -= len(rows)
    return head, tail
