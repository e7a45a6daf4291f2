"""Make bones springy: split them into trees, solve those in batches, and read the bends.

The model is in `bone_tree`, and the time stepping in `physics.bdf2`. Arrays are by step and bone,
as in `skeleton`.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import MotionError
from ..geometry.vectors import Array, norm, perpendicular, reject, unit
from ..jobs import Job, nth_of, subrange
from ..physics import bdf2
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from . import skeleton
from .bone_motion import BoneMotion
from .bone_params import BoneSpringParams
from .bone_tree import BoneTrees
from .constraints.bone_constraints import BoneConstraints, can_constrain
from .constraints.joints import Joints
from .flesh import USABLE_OFFSET, head_lags
from .inertia import Travel
from .skeleton import Pose

MAX_CHAIN_BONES = 512
MAX_JOINED_BONES = 400
# The cost of a tree grows with the cube of its size, so a larger one is solved limb by limb.
_MAX_TREE_BONES = 128
# Larger batches save calls, but lose more time than that in allocating memory.
_BONE_STEPS_PER_BATCH = 700_000
_MIN_BONES_PER_BATCH = 100
# Padding a tree up to this size costs less than starting another batch.
_CHEAP_TREE_BONES = 16


def split_into_stages(parents: Array, *, joins_trees: bool = False) -> list[list[list[int]]]:
    """Split the bones into stages. A stage is a list of trees, and a tree is a list of bones.

    The trees of a stage hang from those of the stage before, which are solved first.
    """
    if joins_trees and len(parents) > MAX_JOINED_BONES:
        raise MotionError(
            f"With Link Chains or Self Collision, a spring may have at most {MAX_JOINED_BONES} "
            "bones. Split them over several springs."
        )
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
        is_small = joins_trees or tree_sizes[roots[bone]] <= _MAX_TREE_BONES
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


@dataclass(frozen=True)
class BoneSimulation:
    """It runs in world space."""

    pose: Pose
    parents: Array
    world: Array
    """(steps, 3, 4): maps the space of `pose` to the world."""
    rest: Pose
    """By bone, in the space of `pose`."""
    params: BoneSpringParams
    environment: Environment
    steps: Steps
    is_loose: Array
    """For each bone, whether its head can leave its parent's tail."""
    travel: Travel

    def run(self) -> Job[BoneMotion]:
        params, shape = self.params, self.pose.lengths.shape[:2]
        shifts, strain = np.zeros((2, *shape, 3)) if params.flesh else (None, None)
        motion = BoneMotion(np.zeros((*shape, 2)), np.ones((*shape, 1)), 0.0, shifts, strain)
        seam = 0.0
        stages = split_into_stages(self.parents, joins_trees=params.joins_trees)
        for number, stage in enumerate(stages):
            # Each stage is animated by the result of those before it.
            animated = self.pose
            if number:
                animated, _ = skeleton.bent(self.pose, self.parents, motion.bends, motion.stretch)
            batches = [stage] if params.joins_trees else list(_batches(stage, shape[0]))
            for index, batch in enumerate(batches):
                solving = nth_of(self._solve(animated, batch, motion), index, len(batches))
                seam = max(seam, (yield from nth_of(solving, number, len(stages))))
        if self.steps.loop:
            fraction = np.linspace(0.0, 1.0, shape[0])[:, None, None]
            for values in (motion.bends, motion.stretch):
                values -= fraction * (values[-1] - values[0])
        has_squash = params.flesh and params.flesh.squash
        return motion._replace(seam=seam, strain=strain if has_squash else None)

    def _solve(self, animated: Pose, batch: list[list[int]], motion: BoneMotion) -> Job[float]:
        """Fill in these trees' part of `motion`, and return their seam."""
        params, steps = self.params, self.steps
        table, tree_parents = _tables(batch, self.parents)
        pose = _in_world(animated, table, self.world, with_x=bool(params.hinge))
        trees = BoneTrees(pose, tree_parents, table >= 0)
        system = trees.system(params, self.environment, self.travel, steps)
        shifts, max_offsets = yield from subrange(self._flesh(trees, table, motion), 0.0, 0.0)
        if params.joins_trees:
            trees, system, table = trees.as_one_body(), system.as_one_body(), table.reshape(1, -1)
        if can_constrain(params, self.environment.obstacles):
            rest = Pose._make(values[table] for values in self.rest)
            shifts = None if shifts is None else shifts.reshape(-1, *table.shape, 3)
            joints = Joints(trees, steps, rest, shifts)
            source = BoneConstraints(joints, steps, self.environment.obstacles, params, max_offsets)
            system = replace(system, constraints=source, approach=source.approach)
        solved = yield from bdf2.solve(system, steps)

        bones, batch_parents = table[trees.is_bone], _flat_parents(trees)
        for span, vectors in _bone_vectors(trees, steps.padded(solved.offsets)):
            motion.bends[span, bones] = skeleton.bends_toward(
                animated.x_axis[span].take(bones, axis=1),
                animated.y_axis[span].take(bones, axis=1),
                batch_parents,
                vectors @ self._to_pose[span],
                trees.angle_limits(params)[trees.is_bone],
                params.hinge,
            )
            if params.stretch:
                motion.stretch[span, bones] = norm(vectors)
        return float(norm(trees.levers @ solved.loop_error).max())

    def _flesh(
        self, trees: BoneTrees, table: Array, motion: BoneMotion
    ) -> Job[tuple[Array | None, Array | None]]:
        """The lag of each bone's root in the world, and its limit, by simulated step."""
        flesh, steps = self.params.flesh, self.steps
        if flesh is None or motion.shifts is None or motion.strain is None:
            return None, None
        scales = np.ones(len(self.world)) if trees.scales is None else trees.scales.mean(axis=1)
        # A rig that shrinks takes its limit with it.
        limits = USABLE_OFFSET * flesh.max_offset * np.minimum(scales / np.median(scales), 1.0)
        limits = limits[steps.simulated, None, None, None]
        heads = trees.pose.heads[:, :, :1]
        felt = trees.excitation(heads, self.params, self.environment, self.travel, steps)
        rotation = trees.loop_rotation(steps)
        lags = yield from head_lags(felt, limits, self.params.spring, rotation, self.travel, steps)
        is_free = (self.parents[table[:, 0]] < 0) & self.is_loose[table[:, 0]]
        lags = np.broadcast_to(lags * is_free[:, None, None], (len(lags), *table.shape, 3))
        bones = table[trees.is_bone]
        local = steps.padded(lags[:, trees.is_bone]) @ self._to_pose
        motion.shifts[:, bones] = local * steps.padded(limits[:, 0])
        motion.strain[:, bones] = (
            flesh.squash * unit(local) * norm(steps.padded(lags[:, trees.is_bone]))
        )
        return lags * limits, limits.ravel()

    @functools.cached_property
    def _to_pose(self) -> Array:
        """Maps rows of vectors from the world."""
        return np.linalg.pinv(self.world[:, :, :3]).swapaxes(1, 2)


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
    table, tree_parents = np.full((2, len(batch), max(map(len, batch))), -1)
    for row, tree in enumerate(batch):
        table[row, : len(tree)] = tree
        places = {bone: place for place, bone in enumerate(tree)}
        tree_parents[row, : len(tree)] = [
            places.get(parent, -1) for parent in parents[tree].tolist()
        ]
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


def _in_world(pose: Pose, table: Array, world: Array, *, with_x: bool) -> Pose:
    """The pose of the bones in `table` in world space, by step, tree and bone."""
    heads, y_axis = np.empty((2, len(world), table.size, 3))
    lengths = np.empty((len(world), table.size, 1))
    to_world = world[:, :, :3].swapaxes(1, 2).copy()
    bones = table.ravel()
    for span in skeleton.spans(len(world), table.size):
        local = pose.y_axis[span].take(bones, axis=1).astype(float)
        transformed = local @ to_world[span]
        scales = norm(transformed)
        lengths[span] = pose.lengths[span].take(bones, axis=1) * scales
        y_axis[span] = transformed / scales if scales.min() > 1e-12 else unit(transformed, local)
        np.matmul(pose.heads[span][:, bones].astype(float), to_world[span], out=heads[span])
        for axis in range(3):
            heads[span, :, axis] += world[span, axis, 3:]
    is_padding = bones < 0
    heads[:, is_padding] = 0.0
    y_axis[:, is_padding] = (0.0, 1.0, 0.0)
    lengths[:, is_padding] = 0.0
    shape = (len(world), *table.shape, -1)
    heads, y_axis, lengths = heads.reshape(shape), y_axis.reshape(shape), lengths.reshape(shape)
    # Without hinges, only the first bone's X axis is needed, to tell how far a loop turns the tree.
    wanted = table if with_x else table[:, :1]
    x = pose.x_axis.take(wanted.ravel(), axis=1).astype(float) @ to_world
    y = y_axis[:, :, : wanted.shape[1]]
    x_axis = unit(reject(x.reshape(y.shape), y), perpendicular(y))
    return Pose(heads, np.broadcast_to(x_axis, y_axis.shape), y_axis, lengths)
