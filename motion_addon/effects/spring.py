"""A spring on an object's location, rotation and scale."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bpy.types import Object, Scene

from ..blender import layers
from ..blender.sampling import Sampler, frames_per_second
from ..blender.transaction import Transaction
from ..core.errors import MotionError
from ..core.jobs import Job, portion
from ..core.spring import ClassicSpring, DampedSpring
from ..core.spring_layer import spring_layer
from .base import Instance
from .layered import LayeredKind
from .settings import RangedSettings, scene_range_defaults, setting
from .specs import Choice, Input, Number, Toggle

_MODELS = {
    "DAMPED": ("Duration and Bounce", "An exact damped spring"),
    "CLASSIC": ("Classic", "The k, damping and mass of game code, at 60 ticks a second"),
}
_SETTINGS_BY_MODEL = {"DAMPED": {"duration", "bounce"}, "CLASSIC": {"k", "damping", "mass"}}


def _damped(settings: Any) -> bool:
    return bool(settings.model == "DAMPED")


def _classic(settings: Any) -> bool:
    return not _damped(settings)


@dataclass(frozen=True)
class SpringSettings(RangedSettings):
    obj: Object = setting(None, Input("Object", "What springs", fixed=True))
    model: str = setting("DAMPED", Choice("Model", "How the spring is described", _MODELS))
    duration: float = setting(
        0.5,
        Number(
            "Duration", "Seconds for one swing", 0.01, 60, (0.1, 3), "TIME_ABSOLUTE", shown=_damped
        ),
    )
    bounce: float = setting(
        0.5,
        Number(
            "Bounce",
            "0 arrives without overshoot, more rings longer, and less than 0 creeps",
            *(-1, 1, (0, 0.95), "FACTOR"),
            shown=_damped,
        ),
    )
    k: float = setting(
        0.2, Number("K", "The pull toward rest in each tick", 1e-6, 1e6, (0.01, 2), shown=_classic)
    )
    damping: float = setting(
        0.92,
        Number(
            "Damping",
            "The share of its speed kept each tick",
            0.001,
            1,
            None,
            "FACTOR",
            shown=_classic,
        ),
    )
    mass: float = setting(
        1.0, Number("Mass", "A heavier spring is slower", 1e-6, 1e6, (0.1, 20), shown=_classic)
    )
    use_location: bool = setting(True, Toggle("Location", "Let the location spring"))
    use_rotation: bool = setting(True, Toggle("Rotation", "Let the rotation spring"))
    use_scale: bool = setting(True, Toggle("Scale", "Let the scale spring"))

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        implied = [model for model, names in _SETTINGS_BY_MODEL.items() if names & values.keys()]
        if implied and "model" not in values:
            if len(implied) > 1:
                raise MotionError("Give duration and bounce, or k, damping and mass, but not both.")
            values["model"] = implied[0]
        return values

    def spring(self) -> DampedSpring | ClassicSpring:
        if self.model == "CLASSIC":
            return ClassicSpring(self.k, self.damping, self.mass)
        return DampedSpring(self.duration, self.bounce)

    def check(self) -> None:
        super().check()
        self.spring()
        layers.require_layerable(self.obj)


class Spring(LayeredKind[SpringSettings]):
    """The record lives on the layer's helper, since the object may be a library override."""

    name = "SPRING"
    icon = "FORCE_HARMONIC"
    settings_type = SpringSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        return scene_range_defaults(scene)

    def new_host(self, tx: Transaction, scene: Scene, settings: SpringSettings) -> Object:
        if any(layers.order_of(layer) == layers.LAST for layer in layers.layers_on(settings.obj)):
            raise MotionError(
                f'"{settings.obj.name}" already has a spring. Edit or remove that one.'
            )
        return layers.new_helper(tx, scene, settings.obj, self.label)

    def new_helper(
        self, tx: Transaction, effect: Instance[SpringSettings], subject: Object
    ) -> Object:
        return effect.host

    def owner(self, effect: Instance[SpringSettings]) -> Object:
        return effect.settings.obj or effect.host

    def subjects(self, effect: Instance[SpringSettings]) -> list[tuple[Object, float]]:
        return [(effect.settings.obj, layers.LAST)]

    def settings_for(
        self, effect: Instance[SpringSettings], subject: Object, duplicate: Object
    ) -> SpringSettings:
        return replace(effect.settings, obj=duplicate)

    def bake(self, tx: Transaction, effect: Instance[SpringSettings]) -> Job[None]:
        settings = effect.settings
        sampler = Sampler(effect.scene, self.trace(effect))
        with layers.muted(self.unread_layers(effect)), sampler:
            # The extra half frame serves the last frame's motion blur.
            probes, end = [sampler.probe(settings.obj)], settings.frame_end + 0.5
            world = yield from portion(sampler.matrices(probes, settings.frame_start, end), 0, 0.7)
        parts = settings.use_location, settings.use_rotation, settings.use_scale
        solving = spring_layer(world, settings.spring(), frames_per_second(effect.scene), parts)
        self.write(tx, effect, [(yield from portion(solving, 0.7, 1.0))])
