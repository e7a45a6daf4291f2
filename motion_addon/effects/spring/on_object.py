"""A spring on an object's location, rotation and scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.animation.transforms import matrix_tolerance
from ...core.errors import MotionError
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps
from ...core.spring.point_mass import PointMass
from ...core.spring.pull import pull_track
from ...core.spring.transform_spring import Extras, spring_layer
from ...framework.environment import sample_environment, trace_environment
from ...framework.layered import LayeredKind
from ...framework.protocols import MutableByConstraints
from . import loops
from .base import SpringKind, report_seam, sample_influence, trace_influence
from .inherited import InheritableSpring, remark_on_library_influence
from .settings import SpringSettings
from .state import SpringData, SpringState

# A longer side of the bounding box is no basis for a default radius.
_MAX_SIDE = 1e6


class ObjectSpring(
    SpringKind,
    InheritableSpring,
    LayeredKind[SpringSettings, SpringState],
    MutableByConstraints[SpringSettings, SpringState],
):
    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        obj = given["obj"]
        if not isinstance(obj, Object):
            raise MotionError(
                f'obj must be an object, unless data_path names a number of "{obj.name}".'
            )
        if "bones" in given and not given["bones"]:
            raise MotionError("bones is empty. Name at least one, or leave it out.")
        sides = [side for side in obj.dimensions[:] if 0 < side < _MAX_SIDE]
        return {**super().defaults(scene, given), "radius": min(sides, default=0.1) / 2}

    def new_host(self, tx: Transaction, scene: Scene, settings: SpringSettings) -> Object:
        object_layers.require_layerable(settings.obj)
        if any(
            object_layers.order_of(layer) == object_layers.LAST
            for layer in object_layers.layers_on(settings.obj)
        ):
            raise MotionError(
                f'"{settings.obj.name}" already has a spring. Edit or remove that one.'
            )
        return object_layers.new_helper(tx, scene, settings.obj, self.label)

    def new_helpers(
        self, tx: Transaction, effect: SpringData, subjects: Sequence[Object]
    ) -> list[Object]:
        return [effect.host] * len(subjects)

    def subjects(self, effect: SpringData) -> list[tuple[Object, float]]:
        return [(effect.settings.obj, object_layers.LAST)]

    def settings_for(
        self, effect: SpringData, subject: Object, duplicate: Object
    ) -> SpringSettings:
        return replace(effect.settings, obj=duplicate)

    def constraints(self, effect: SpringData) -> list[Any]:
        obj = effect.settings.obj
        return [layer] if obj and (layer := object_layers.layer_from(obj, effect.host)) else []

    def ignored_layers(self, effect: SpringData) -> list[Any]:
        superseded = filter(object_layers.is_superseded, effect.settings.obj.constraints)
        return [*super().ignored_layers(effect), *superseded]

    def trace(self, effect: SpringData) -> Trace:
        trace = super().trace(effect)
        if effect.settings.follow:
            trace.place(effect.settings.follow)
        trace_environment(trace, effect.scene, effect.settings)
        trace_influence(trace, effect)
        return trace

    def bake(self, tx: Transaction, effect: SpringData) -> Job[None]:
        settings = effect.settings
        fps = frames_per_second(effect.scene)
        object_layers.require_layerable(settings.obj)
        if settings.follow == settings.obj:
            raise MotionError(f'"{settings.obj.name}" cannot follow itself. Choose another target.')
        remark_on_library_influence(effect)
        spring = settings.spring()
        damped = spring.as_damped()
        leader = None
        with Sampler(effect.scene, self.trace(effect)) as sampler:
            if settings.loop:
                source = sampler.places([settings.follow or settings.obj])
                rows = yield from subrange(loops.sample(sampler, effect, source), 0.0, 0.0)
                matrices = rows.reshape(len(rows), 1, 3, 4)
                settings = loops.over_cycle_of_matrices(effect, matrices, np.ones(1)).settings
            start, end = settings.frame_start, settings.sampled_end
            steps = Steps.over(
                start, settings.frame_end, fps, damped.duration, 1, loop=settings.loop
            )
            fitting = sampler.fit(sampler.places([settings.obj]), start, end, matrix_tolerance)
            world = yield from subrange(fitting, 0.0, 0.4)
            if settings.follow:
                source = sampler.places([settings.follow])
                fitting = sampler.fit(source, start, end, matrix_tolerance)
                leader = yield from subrange(fitting, 0.4, 0.5)
            sampling = sample_environment(sampler, effect.scene, settings, steps, settings.obj)
            environment = yield from subrange(sampling, 0.5, 0.6)
            influence = yield from subrange(sample_influence(sampler, effect, start, end), 0.6, 0.7)
        point_mass = PointMass(damped, environment, steps)
        pull = pull_track(np.array(settings.pull)) if settings.pull else None
        simulate = point_mass.simulate if environment else None
        extras = Extras(
            loop=settings.loop,
            influence=influence,
            leader=leader,
            keep_offset=settings.keep_offset,
            pull=pull,
            simulate=simulate,
        )
        parts = settings.use_location, settings.use_rotation, settings.use_scale
        layer = yield from subrange(spring_layer(world, spring, fps, parts, extras), 0.7, 1.0)
        self.write(tx, effect, [layer])
        report_seam(effect, point_mass.seam)
