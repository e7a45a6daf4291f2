"""A trigger sets things off as it comes near them. Its settings and its path are shared."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

from bpy.types import Scene

from ..blender.data.objects import Place
from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.readings import Source
from ..blender.evaluation.sampling import Sampler
from ..core.animation.fitting import travel_tolerance
from ..core.animation.triggering import Legs
from ..core.geometry.vectors import Array
from ..core.jobs import Job
from .declarations.specs import Input

_PATH_TOLERANCE = 1e-5


def trigger_spec(what: str, **options: Any) -> Input:
    description = f"It sets the {what} off as it comes near. One that it never reaches stays"
    return Input("Trigger", description, bones=True, optional=True, pulls=False, **options)


def path_of(sampler: Sampler, place: Place) -> Source[Array]:
    """Its world position."""
    rows = sampler.places([place])
    return Source(lambda frame: rows.at(frame)[3::4], rows.is_animated)


def legs_of(
    scene: Scene, trigger: Place, first: float, last: float, ignored: Collection[Any] = ()
) -> Job[Legs]:
    """It has a sampler of its own, so that no frame evaluates what it sets off too."""
    trace = Trace(scene, ignored)
    trace.place(trigger)
    tolerance = functools.partial(travel_tolerance, fraction=_PATH_TOLERANCE)
    with Sampler(scene, trace) as sampler:
        return Legs.of((yield from sampler.fit(path_of(sampler, trigger), first, last, tolerance)))
