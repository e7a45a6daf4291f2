"""Read capsule objects as the solvers' analytic colliders."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import MotionError
from ...core.geometry.vectors import Array, norm, unit
from ...core.jobs import Job, subrange
from ...core.physics.capsules import Capsule
from ...core.physics.timesteps import Steps
from ..evaluation.dependencies import Trace
from ..evaluation.properties import PropertyReader
from ..evaluation.sampling import Sampler
from .capsule_objects import size_paths, world_capsules

# Subframes are read where a cubic through the frames may miss by this fraction of the radius.
_TOLERANCE = 0.05
# A sphere gets this length, in radii, so that it has an axis to spin with.
_SHORTEST = 1e-4


def trace_capsule(trace: Trace, obj: Object) -> None:
    trace.place(obj)
    for path in size_paths(obj):
        trace.number(obj, path)


def sample_capsules(
    sampler: Sampler, scene: Scene, objects: Sequence[Object], steps: Steps
) -> Job[list[tuple[Capsule, Array]]]:
    """Each object's collider, and its sizes at the first frame."""
    if not objects:
        return []
    sizes = []
    for obj in objects:
        reading = PropertyReader(sampler, scene, obj, size_paths(obj)).over_time
        over_time = yield from subrange(reading(steps.first, steps.last), 0.0, 0.0)
        sizes.append(over_time(steps.frames))
    largest = np.array([values.max(axis=0) for values in sizes])
    rows = yield from sampler.at_steps(
        sampler.places(objects), steps, lambda rows: _tolerances(rows, largest)
    )
    found = []
    matrices = rows.reshape(len(rows), -1, 3, 4).swapaxes(0, 1)
    for obj, own_matrices, own_sizes in zip(objects, matrices, sizes, strict=True):
        if not np.isfinite(own_rows := capsule_rows(own_matrices, own_sizes)).all():
            raise MotionError(f'The transform of "{obj.name}" is not finite. Clear it.')
        found.append((Capsule(steps.motion(own_rows)), own_sizes[0]))
    return found


def capsule_rows(matrices: Array, sizes: Array) -> Array:
    """The rows of a `Capsule`, from the arguments of `world_capsules`."""
    start, end = np.moveaxis(world_capsules(matrices, sizes), -2, 0)
    # Where one end holds the other, it is a sphere.
    growth = end[..., 3:] - start[..., 3:]
    is_sphere = norm(end[..., :3] - start[..., :3]) <= np.abs(growth)
    larger = np.where(growth > 0, end, start)
    start, end = np.where(is_sphere, larger, start), np.where(is_sphere, larger, end)
    end[..., :3] += is_sphere * _SHORTEST * larger[..., 3:] * unit(matrices[..., 2])
    columns = start[..., :3], end[..., :3], start[..., 3:], end[..., 3:], matrices[..., 0]
    return np.concatenate(columns, axis=-1)


def _tolerances(rows: Array, sizes: Array) -> Array:
    """For matrices laid side by side, given each capsule's sizes."""
    matrices = rows.reshape(len(rows), -1, 3, 4)
    scales = np.abs(matrices[..., :3]).max(axis=(0, 2, 3))
    radii = np.maximum(sizes[:, :2].max(axis=1), 1e-9)
    allowed = np.empty(matrices.shape[1:])
    allowed[...] = (_TOLERANCE * scales * radii)[:, None, None]
    allowed[..., :3] /= np.maximum(radii, sizes[:, 2] / 2)[:, None, None]
    return allowed.ravel()
