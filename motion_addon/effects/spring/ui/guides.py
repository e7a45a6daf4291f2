"""A spring's guides: the spheres that collide, and the floor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....blender.data.bones import parents_first
from ....blender.data.objects import longest_side
from ....core.spring.bone_params import Profile
from ....ui.viewport.shapes import Anchor, Floor, Guide, Role, Sphere, evenly_chosen
from ..bones.rods import Rods
from ..state import SpringData

_MAX_BONES = 128
# The least half size of the floor's patch, in radii.
_FLOOR_RADII = 4.0


def guides(effect: SpringData) -> Iterator[Guide]:
    settings = effect.settings
    obj = settings.obj
    if settings.data_path or not (settings.colliders or settings.use_floor):
        return
    if settings.bones:
        yield from evenly_chosen(_rod_ends(effect), _MAX_BONES)
    else:
        yield Sphere(Role.MARK, settings.radius, Anchor.at(obj))
    if settings.use_floor:
        half_size = max(longest_side(obj), _FLOOR_RADII * settings.radius)
        place = (obj, settings.bones[0]) if settings.bones else obj
        yield Floor(settings.floor_height, half_size, Anchor.at(place))


def _rod_ends(effect: SpringData) -> list[Sphere]:
    """Where each bone ends in the simulation, which for an imported bone is not at its tail."""
    settings, rig = effect.settings, effect.settings.obj
    ordered, parents = parents_first([rig.pose.bones[name] for name in settings.bones])
    rods = Rods.of(effect, ordered, parents)
    children = np.flatnonzero(parents >= 0)
    from_root = rods.lengths.copy()
    for child in children:
        from_root[child] += from_root[parents[child]]
    to_tip = from_root.copy()
    for child in children[::-1]:
        to_tip[parents[child]] = max(to_tip[parents[child]], to_tip[child])
    radii = settings.radius * Profile(settings.middle_radius, settings.tip_radius).at(
        from_root / to_tip
    )
    ends = rods.frames[..., 1] * rods.lengths[:, None]
    return [
        Sphere(Role.MARK, radius, Anchor.at((rig, bone.name)), tuple(end))
        for bone, radius, end in zip(ordered, radii.tolist(), ends.tolist(), strict=True)
    ]
