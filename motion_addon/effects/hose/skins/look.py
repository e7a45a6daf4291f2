"""All that a hose's skin is built from, and how points move from one such skin to another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Material

from ....blender.evaluation.dependencies import Trace
from ....blender.geometry.meshes import skinned_mesh
from ....blender.transaction import Transaction
from ....core.geometry.vectors import Array
from ....core.hose import tube
from ..state import HoseData, HoseState
from . import link_mesh, profile

# A rounded joint bulges beyond its bones. Rounded over this many radii, it stays out of colliders.
_COLLIDING_ROUNDING = 1.2
# The length of a normalised skin, whose radius is 1. Its faces are then roughly square.
_NORMALISED_LENGTH = 40.0


@dataclass(frozen=True)
class Look:
    segments: int
    length: float
    style: str
    radius: float
    taper: float = 0.0
    caps: str = "FLAT"
    rounding: float = 1.0
    link_axis: str = "AUTO"
    link_scale: float = 1.0
    link_twist: float = 0.0
    link_fingerprint: str = ""
    section: tube.Section = tube.CIRCLE

    @classmethod
    def wanted(cls, effect: HoseData) -> Look:
        settings = effect.settings.in_use()
        rounding = 1.0
        if settings.collides:
            radii = _COLLIDING_ROUNDING * settings.radius
            rounding = min(radii * settings.segments / settings.length, 1.0)
        size = settings.segments, settings.length
        look = cls(*size, settings.style, settings.radius, settings.taper, settings.caps, rounding)
        if settings.style == "STRAP":
            return replace(look, section=tube.strap_section(settings.strap_width))
        if settings.profile:
            return replace(look, section=profile.section_of(effect.scene, settings))
        if not settings.link:
            return look
        trace = Trace(effect.scene)
        link_mesh.trace_link(trace, settings.link)
        return replace(
            look,
            link_axis=settings.link_axis,
            link_scale=settings.link_scale,
            link_twist=settings.link_twist,
            link_fingerprint=trace.fingerprint,
        )

    @classmethod
    def baked(cls, state: HoseState) -> Look:
        look = cls(*state["bones"], *state["look"])
        if "section" not in state:
            return look
        points, is_closed = state["section"]
        return replace(look, section=tube.Section(tuple(map(tuple, points)), is_closed))

    def store(self, state: HoseState) -> None:
        """Files hold the fields in order. Only links have the last four."""
        state["bones"] = [self.segments, self.length]
        state["look"] = [self.style, self.radius, self.taper, self.caps, self.rounding]
        state.pop("section", None)
        if self.section != tube.CIRCLE:
            state["section"] = list(self.section)
        if self.style == "LINKS":
            state["look"] += [self.link_axis, self.link_scale, self.link_twist]
            state["look"].append(self.link_fingerprint)

    def differs_only_in_size(self, other: Look) -> bool:
        size = {name: getattr(other, name) for name in ("length", "radius", "taper", "rounding")}
        return replace(self, **size) == other

    def new_mesh(
        self, tx: Transaction, effect: HoseData, bone_names: list[str]
    ) -> tuple[Any, list[Material | None]]:
        """The skin's mesh, and the materials of the link, if it is made of links."""
        name = f"{effect.host.name} Skin"
        if self.style != "LINKS":
            mesh: Any = skinned_mesh(tx, name, self._geometry(), bone_names)
            if self.section.has_corners:
                mesh.set_sharp_from_angle(angle=tube.SHARP_ANGLE)
            return mesh, []
        fields = ("segments", "length", "taper", "link_axis", "link_scale", "link_twist")
        settings = replace(effect.settings, **{field: getattr(self, field) for field in fields})
        return link_mesh.linked_mesh(tx, name, effect.scene, settings, bone_names)

    def weights(self, vertex_count: int) -> list[tube.Weight]:
        if self.style == "LINKS":
            return link_mesh.rigid_weights(vertex_count, self.segments)
        return self._geometry().weights

    def resized(self, points: Array, new: Look, scales: Array) -> Array:
        """Where points of this skin are on one that differs only in size.

        Where `scales` is not NaN, it replaces the ratio of the two skins' thicknesses.
        """
        fractions = self._fractions(points)
        if self.style == "BALLS":
            fractions = np.round(fractions * self.segments) / self.segments
        ratios = np.where(np.isnan(scales), new._radii(fractions) / self._radii(fractions), scales)
        centres = fractions[:, None] * [0.0, 1.0, 0.0]
        return np.asarray(centres * new.length + (points - centres * self.length) * ratios[:, None])

    def normalised(self, points: Array) -> Array:
        """The points on a skin of standard size without taper, where any two can be compared."""
        fractions = self._fractions(points)
        centres = fractions[:, None] * [0.0, 1.0, 0.0]
        offsets = (points - centres * self.length) / self._radii(fractions)[:, None]
        if self.style == "LINKS":
            offsets /= max(np.hypot(offsets[:, 0], offsets[:, 2]).max(), 1e-9)
        else:
            offsets[:, ::2] /= np.abs(self.section.points).max(axis=0).clip(min=0.01)
        return np.asarray(centres * _NORMALISED_LENGTH + offsets)

    def _fractions(self, points: Array) -> Array:
        return np.asarray(np.clip(points[:, 1].astype(float) / self.length, 0.0, 1.0))

    def _radii(self, fractions: Array) -> Array:
        """For links this is only proportional to the radius, which follows from their length."""
        radius = self.length / self.segments if self.style == "LINKS" else self.radius
        return np.asarray(radius * tube.tapered(fractions, self.taper))

    def _geometry(self) -> tube.Skin:
        size = self.segments, self.length, self.radius
        if self.style == "BALLS":
            return tube.balls_and_cylinders(*size, self.taper)
        return tube.smooth_tube(
            *size, taper=self.taper, caps=self.caps, rounding=self.rounding, section=self.section
        )
