"""An effect's settings, declared once for the API, the operator, the panel and the file."""

from __future__ import annotations

import difflib
import functools
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from bpy.types import Scene

from ...blender.data.timeline import check_range, scene_range
from ...core.errors import MotionError
from .specs import Frame, Input, Link, Plain, Spec, Toggle


def setting(default: Any, spec: Spec) -> Any:
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True)
class Settings(Mapping[str, Any]):
    """Read-only. Both `settings.duration` and `settings["duration"]` work."""

    shows_own_first: ClassVar[bool] = True
    """Whether a class's own settings come before those that it inherits."""
    positional: ClassVar[tuple[str, ...]] = ()
    """The settings that the function in `api` has as parameters of its own."""
    shortcuts: ClassVar[Mapping[str, Spec]] = {}
    """Keywords that are not stored, because `clean` turns them into settings."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.specs():
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.specs())

    def __len__(self) -> int:
        return len(self.specs())

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return _specs(cls)

    @classmethod
    def plain_specs(cls) -> dict[str, Plain]:
        return {name: spec for name, spec in cls.specs().items() if isinstance(spec, Plain)}

    @classmethod
    def collection_specs(cls) -> dict[str, Plain]:
        return {name: spec for name, spec in cls.plain_specs().items() if spec.item_properties()}

    @classmethod
    def input_specs(cls) -> dict[str, Input]:
        return {name: spec for name, spec in cls.specs().items() if isinstance(spec, Input)}

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given values as they are stored. Subclasses add the settings that those imply."""
        specs = cls.specs()
        for name in given.keys() - specs.keys():
            close = difflib.get_close_matches(name, specs, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(specs)}."
            raise MotionError(f"Unknown setting {name!r}. {hint}")
        return {name: specs[name].clean(name, value) for name, value in given.items()}

    @classmethod
    def properties(cls, options: set[str], **more: Any) -> dict[str, Any]:
        """Annotations for a Blender class that holds the plain settings, except collections."""
        return {
            name: spec.property(
                name=spec.label,
                description=spec.description,
                default=spec.to_property(getattr(cls, name)),
                options=options | {"ANIMATABLE"} if spec.keyable else options,
                **more,
            )
            for name, spec in cls.plain_specs().items()
            if name not in cls.collection_specs()
        }

    def as_properties(self) -> dict[str, Any]:
        specs = self.plain_specs()
        collections = self.collection_specs()
        return {
            name: specs[name].to_property(self[name]) for name in specs if name not in collections
        }

    def links(self) -> Iterator[tuple[str, Link | None]]:
        """Every input with its setting's name. A deleted object is None."""
        for name, spec in self.input_specs().items():
            links = self[name] if spec.max_count else [self[name]]
            for link in links:
                yield name, link

    def resolved(self, scene: Scene) -> Self:
        """A copy in which the values that follow the scene are up to date."""
        return self

    def check(self) -> None:
        """Raise a `MotionError` if the values do not go together."""


@functools.cache
def _specs(settings_type: Any) -> dict[str, Spec]:
    own = inspect.get_annotations(settings_type) if settings_type.shows_own_first else {}
    declared = sorted(fields(settings_type), key=lambda item: item.name not in own)
    return {item.name: item.metadata["spec"] for item in declared}


def _has_own_range(settings: Any) -> bool:
    return not settings.use_scene_range


@dataclass(frozen=True)
class RangedSettings(Settings):
    """For effects that are baked over a range of frames."""

    use_scene_range: bool = setting(
        True,
        Toggle("Scene Range", "Bake over the scene's frame range, and follow it when it changes"),
    )
    frame_start: int = setting(1, Frame("Start", "The first baked frame", shown=_has_own_range))
    frame_end: int = setting(250, Frame("End", "The last baked frame", shown=_has_own_range))

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if "frame_start" in values or "frame_end" in values:
            values.setdefault("use_scene_range", False)
        return values

    def resolved(self, scene: Scene) -> Self:
        if not self.use_scene_range:
            return self
        start, end = scene_range(scene)
        return replace(self, frame_start=start, frame_end=end)

    def check(self) -> None:
        check_range(self.frame_start, self.frame_end)


def scene_range_defaults(scene: Scene) -> dict[str, Any]:
    start, end = scene_range(scene)
    return {"use_scene_range": True, "frame_start": start, "frame_end": end}
