"""A spring on an object's location, rotation and scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Collection, Object, Scene

from ...blender.animation import object_layers
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps
from ...core.spring.point_mass import PointMass
from ...core.spring.pull import pull_track
from ...core.spring.transform_spring import Extras, spring_layer
from ...framework.environment import sample_environment, trace_environment
from ...framework.layered import LayeredKind
from ...framework.protocols import MutableByConstraints
from .base import SpringKind, report_seam, sample_influence, trace_influence
from .settings import SpringSettings
from .state import SpringData, SpringState


class ObjectSpring(
    SpringKind,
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
        sides = [side for side in obj.dimensions[:] if 0 < side < 1e6]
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

    def new_helper(
        self,
        tx: Transaction,
        effect: SpringData,
        subject: Object,
        home: Sequence[Collection] = (),
    ) -> Object:
        return effect.host

    def subjects(self, effect: SpringData) -> list[tuple[Object, float]]:
        return [(effect.settings.obj, object_layers.LAST)]

    def settings_for(
        self, effect: SpringData, subject: Object, duplicate: Object
    ) -> SpringSettings:
        return replace(effect.settings, obj=duplicate)

    def constraints(self, effect: SpringData) -> list[Any]:
        obj = effect.settings.obj
        return [layer] if obj and (layer := object_layers.layer_from(obj, effect.host)) else []

    def trace(self, effect: SpringData) -> Trace:
        trace = super().trace(effect)
        if effect.settings.follow:
            trace.place(effect.settings.follow)
        trace_environment(trace, effect.scene, effect.settings)
        trace_influence(trace, effect)
        return trace

    def bake(self, tx: Transaction, effect: SpringData) -> Job[None]:
        settings, fps = effect.settings, frames_per_second(effect.scene)
        object_layers.require_layerable(settings.obj)
        if settings.follow == settings.obj:
            raise MotionError(f'"{settings.obj.name}" cannot follow itself. Choose another target.')
        spring, ignored = settings.spring(), self.ignored_layers(effect)
        start, end, damped = settings.frame_start, settings.sampled_end, spring.as_damped()
        steps = Steps.over(start, settings.frame_end, fps, damped.duration, 1, loop=settings.loop)
        leader = None
        sampler = Sampler(effect.scene, self.trace(effect))
        with object_layers.muted(ignored), sampler:
            probes = [sampler.probe(settings.obj)]
            world = yield from subrange(sampler.matrices(probes, start, end), 0.0, 0.4)
            if settings.follow:
                probes = [sampler.probe(settings.follow)]
                leader = yield from subrange(sampler.matrices(probes, start, end), 0.4, 0.5)
            gathering = sample_environment(
                sampler, effect.scene, settings, steps, settings.obj, ignored
            )
            around = yield from subrange(gathering, 0.5, 0.6)
            influence = yield from subrange(sample_influence(sampler, effect, start, end), 0.6, 0.7)
        bob = PointMass(damped, around, steps)
        pull = pull_track(np.array(settings.pull)) if settings.pull else None
        push = bob.simulate if around else None
        extras = Extras(settings.loop, influence, leader, settings.keep_offset, pull, push)
        parts = settings.use_location, settings.use_rotation, settings.use_scale
        layer = yield from subrange(spring_layer(world, spring, fps, parts, extras), 0.7, 1.0)
        self.write(tx, effect, [layer])
        report_seam(effect, bob.seam)
