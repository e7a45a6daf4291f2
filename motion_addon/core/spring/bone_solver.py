"""Make bones springy: split them into trees, solve those in batches, and read the bends.

The model is in `bone_tree`, and the time stepping in `physics.bdf2`. Arrays are by step and bone,
as in `skeleton`.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import MotionError
from ..geometry.vectors import Array, norm, perpendicular, reject, unit
from ..jobs import Job, nth_of
from ..physics import bdf2
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from . import skeleton
from .bone_constraints import BoneConstraints
from .bone_motion import BoneMotion
from .bone_tree import BoneSpringParams, BoneTrees
from .skeleton import Pose

MAX_CHAIN_BONES = 512
# The cost of a tree grows with the cube of its size, so a larger one is solved limb by limb.
_MAX_TREE_BONES = 128
# Larger batches save calls, but lose more time than that in allocating memory.
_BONE_STEPS_PER_BATCH = 700_000
_MIN_BONES_PER_BATCH = 100
# Padding a tree up to this size costs less than starting another batch.
_CHEAP_TREE_BONES = 16


def split_into_stages(parents: Array) -> list[list[list[int]]]:
    """Split the bones into stages. A stage is a list of trees, and a tree is a list of bones.

    The trees of a stage hang from those of the stage before, which are solved first.
    """
    parent_list = parents.tolist()
    child_counts = np.bincount(parents[parents >= 0], minlength=len(parents))
    roots: list[int] = []
    for bone, parent in enumerate(parent_list):
        roots.append(roots[parent] if parent >= 0 else bone)
    tree_sizes = np.bincount(roots)
    stages: list[list[list[int]]] = []
    stage_of: list[int] = []
    tree_of: list[list[int]] = []
    for bone, parent in enumerate(parent_list):
        is_small = tree_sizes[roots[bone]] <= _MAX_TREE_BONES
        if parent >= 0 and (is_small or child_counts[parent] == 1):
            stage, tree = stage_of[parent], tree_of[parent]
        else:
            stage = stage_of[parent] + 1 if parent >= 0 else 0
            if stage == len(stages):
                stages.append([])
            tree = []
            stages[stage].append(tree)
        tree.append(bone)
        stage_of.append(stage)
        tree_of.append(tree)
        if len(tree) > MAX_CHAIN_BONES:
            raise MotionError(
                f"One chain may have at most {MAX_CHAIN_BONES} bones. Split it over two springs."
            )
    return stages


def simulate_bones(
    pose: Pose,
    parents: Array,
    world: Array,
    params: BoneSpringParams,
    environment: Environment,
    steps: Steps,
) -> Job[BoneMotion]:
    """Simulate in world space. `world` is (steps, 3, 4), and maps the space of `pose` there."""
    bends = np.zeros((*pose.lengths.shape[:2], 2))
    stretch = np.ones(pose.lengths.shape)
    seam = 0.0
    stages = split_into_stages(parents)
    to_pose = np.linalg.pinv(world[:, :, :3]).swapaxes(1, 2)
    for number, stage in enumerate(stages):
        # Each stage is animated by the result of those before it.
        animated = skeleton.bent(pose, parents, bends, stretch)[0] if number else pose
        batches = list(_batches(stage, len(world)))
        for index, batch in enumerate(batches):
            table, tree_parents = _tables(batch, parents)
            trees = BoneTrees(_in_world(animated, table, world), tree_parents, table >= 0)
            constraints = BoneConstraints(trees, steps, environment.obstacles, params.angle_limit)
            solving = bdf2.solve(
                trees.system(params, environment, steps, constraints or None), steps
            )
            solved = yield from nth_of(nth_of(solving, index, len(batches)), number, len(stages))
            seam = max(seam, float(norm(trees.levers @ solved.loop_error).max()))

            bones, batch_parents = table[trees.is_bone], _flat_parents(trees)
            for span, vectors in _bone_vectors(trees, steps.padded(solved.offsets)):
                bends[span, bones] = skeleton.bends_toward(
                    animated.x_axis[span].take(bones, axis=1),
                    animated.y_axis[span].take(bones, axis=1),
                    batch_parents,
                    vectors @ to_pose[span],
                    params.angle_limit,
                )
                if params.stretch:
                    stretch[span, bones] = norm(vectors)
    if steps.loop:
        fraction = np.linspace(0.0, 1.0, len(bends))[:, None, None]
        bends -= fraction * (bends[-1] - bends[0])
        stretch -= fraction * (stretch[-1] - stretch[0])
    return BoneMotion(bends, stretch, seam)


def _batches(trees: list[list[int]], step_count: int) -> Iterator[list[list[int]]]:
    """Trees of about one size go together, since each is padded to the largest."""
    batch: list[list[int]] = []
    for tree in sorted(trees, key=len, reverse=True):
        size = len(batch[0]) if batch else 0
        is_too_small = size > _CHEAP_TREE_BONES and 2 * len(tree) < size
        bones = size * len(batch)
        is_full = bones >= _MIN_BONES_PER_BATCH and bones * step_count > _BONE_STEPS_PER_BATCH
        if is_too_small or is_full:
            yield batch
            batch = []
        batch.append(tree)
    yield batch


def _tables(batch: list[list[int]], parents: Array) -> tuple[Array, Array]:
    """Each tree's bones, and the index of each one's parent among them. Padding is -1."""
    table, tree_parents = np.full((2, len(batch), len(batch[0])), -1)
    for row, tree in enumerate(batch):
        table[row, : len(tree)] = tree
        tree_parents[row, 1 : len(tree)] = np.searchsorted(tree, parents[tree[1:]])
    return table, tree_parents


def _flat_parents(trees: BoneTrees) -> Array:
    """The index of each bone's parent when all trees are listed in a row, without padding."""
    flat_index = np.cumsum(trees.is_bone).reshape(trees.is_bone.shape) - 1
    of_parent = np.take_along_axis(flat_index, trees.parents, axis=1)
    return np.asarray(np.where(trees.parents >= 0, of_parent, -1)[trees.is_bone])


def _bone_vectors(trees: BoneTrees, offsets: Array) -> Iterator[tuple[slice, Array]]:
    """For each span of steps, the simulated direction times stretch, as (steps, bones, 3)."""
    for span in skeleton.spans(len(offsets), int(trees.is_bone.sum())):
        padded = trees.pose.y_axis[span] + offsets[span]
        yield span, padded.reshape(len(padded), -1, 3).compress(trees.is_bone.ravel(), axis=1)


def _in_world(pose: Pose, table: Array, world: Array) -> Pose:
    """The pose of the bones in `table` in world space, by step, tree and bone."""
    heads, y_axis = np.empty((2, len(world), table.size, 3))
    lengths = np.empty((len(world), table.size, 1))
    to_world = world[:, :, :3].swapaxes(1, 2).copy()
    bones = table.ravel()
    for span in skeleton.spans(len(world), table.size):
        local = pose.y_axis[span].take(bones, axis=1).astype(float)
        transformed = local @ to_world[span]
        lengths[span] = pose.lengths[span].take(bones, axis=1) * norm(transformed)
        y_axis[span] = unit(transformed, local)
        heads[span] = pose.heads[span].take(bones, axis=1).astype(float) @ to_world[span]
        heads[span] += world[span, None, :, 3]
    is_padding = bones < 0
    heads[:, is_padding] = 0.0
    y_axis[:, is_padding] = (0.0, 1.0, 0.0)
    lengths[:, is_padding] = 0.0
    shape = (len(world), *table.shape, -1)
    heads, y_axis, lengths = heads.reshape(shape), y_axis.reshape(shape), lengths.reshape(shape)
    # Only the first bone's X axis is needed, to tell how far a loop turns the tree.
    root_x = pose.x_axis.take(table[:, 0], axis=1).astype(float) @ to_world
    root_y = y_axis[:, :, 0]
    x_axis = unit(reject(root_x, root_y), perpendicular(root_y))[:, :, None]
    return Pose(heads, np.broadcast_to(x_axis, y_axis.shape), y_axis, lengths)
