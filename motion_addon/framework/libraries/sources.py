"""The effects that are stored in libraries, and what each would be in the shot."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from bpy.types import ID, Scene

from ...blender.data import overrides
from ...blender.data.overrides import Overrides
from ...blender.data.timeline import scene_range
from ..base import AnyEffect
from ..declarations.sizes import scaled_sizes
from ..protocols import is_muted
from ..storage import record
from . import keyed_settings, ledger
from .merging import Side
from .protocol import Inheritable
from .scaling import scale_ratio

MUTED, ANIMATION = "muted", "animated settings"
"""The switches of a `Side`."""


def linked_effects(scene: Scene) -> list[AnyEffect]:
    """Those that a shot can inherit, whether or not this scene shows them."""
    effects = [record.load(host, scene) for host in record.linked_hosts()]
    return [e for e in effects if isinstance(e.kind, Inheritable) and subject_of(e)]


def is_readable(effect: AnyEffect) -> bool:
    return not (effect.damage or record.is_newer(effect.host))


def subject_name(effect: AnyEffect) -> str:
    """The setting that holds what the effect is on."""
    return str(next(name for name, spec in effect.settings.input_specs().items() if spec.fixed))


def subject_of(effect: AnyEffect) -> Any:
    return effect.settings[subject_name(effect)]


def inheritable(effect: AnyEffect) -> Inheritable[Any, Any]:
    assert isinstance(effect.kind, Inheritable)
    return effect.kind


def claims_of(effect: AnyEffect) -> frozenset[str]:
    return inheritable(effect).claims(effect.settings)


def side_of(heir: AnyEffect) -> Side:
    switches = {MUTED: is_muted(heir), ANIMATION: keyed_settings.signature(heir.host)}
    return Side(_without_animated(heir, heir.settings), switches)


@dataclass
class Offer:
    """One library effect, for one override of what it is on."""

    source: AnyEffect
    subject: Any
    shown: Overrides

    @property
    def plays_as_linked(self) -> bool:
        return self.shown.plays_as_linked(self.subject)

    @property
    def bare_settings(self) -> Any:
        """The library's, on the override."""
        return replace(self.source.settings, **{subject_name(self.source): self.subject})

    @property
    def is_overridden(self) -> bool:
        """Whether all that the effect changes is. An object's mesh often stays linked."""
        data = inheritable(self.source).changed_data(self.bare_settings)
        return overrides.reference_of(data) is not None

    @property
    def entry(self) -> ledger.Entry:
        paths = inheritable(self.source).driver_paths(self.source, self.bare_settings)
        return ledger.Entry(self.source.id, self.subject, claims_of(self.source), paths)

    def counterpart(self, linked: ID) -> Any:
        return self.shown.counterpart(linked, self.subject)

    def side(self) -> tuple[Side, list[str]]:
        """What the library gives, and the names of the inputs that the shot does not have."""
        source, inputs, left_out = self.source, {}, []
        for name, spec in source.settings.input_specs().items():
            if spec.fixed:
                continue
            links = []
            given = source.settings[name]
            for link in filter(None, given if spec.max_count else [given]):
                data, *bone = link if isinstance(link, tuple) else [link]
                if not isinstance(data, ID):
                    links.append(link)
                elif found := self.counterpart(data):
                    links.append((found, *bone) if bone else found)
                else:
                    left_out.append(data.name)
            inputs[name] = tuple(links) if spec.max_count else next(iter(links), None)
        settings = _without_animated(source, replace(self.bare_settings, **inputs))
        baked_frames = settings.frame_start, settings.frame_end
        ratio = scale_ratio(self.subject, scene_range(source.scene), baked_frames)
        settings = replace(settings, **scaled_sizes(settings, ratio))
        settings = inheritable(source).in_shot(settings, plays_as_linked=self.plays_as_linked)
        animation = keyed_settings.signature(source.host, with_keys=self.plays_as_linked)
        return Side(settings, {MUTED: is_muted(source), ANIMATION: animation}), left_out


def offers(sources: list[AnyEffect], scene: Scene) -> list[Offer]:
    shown = Overrides(scene)
    return [
        Offer(source, subject, shown)
        for source in sources
        for subject in shown.of(subject_of(source))
    ]


def _without_animated(effect: AnyEffect, settings: Any) -> Any:
    """An animated setting holds whatever the last frame left in it, which nobody chose."""
    names = keyed_settings.animated_names(effect.host) & settings.plain_specs().keys()
    return replace(settings, **{name: getattr(type(settings), name) for name in names})
