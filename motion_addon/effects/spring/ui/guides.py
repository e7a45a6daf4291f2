"""A spring's guides: the spheres that collide, and the floor."""

from __future__ import annotations

from collections.abc import Iterator

from ....blender.data.objects import longest_side
from ....ui.viewport.shapes import Anchor, Floor, Guide, Role, Sphere, evenly_chosen
from ..state import SpringData

_MAX_BONES = 128
# The least half size of the floor's patch, in radii.
_FLOOR_RADII = 4.0


def guides(effect: SpringData) -> Iterator[Guide]:
    settings = effect.settings
    obj = settings.obj
    if settings.data_path or not (settings.colliders or settings.use_floor):
        return
    for name in evenly_chosen(settings.bones, _MAX_BONES):
        tail = 0.0, obj.data.bones[name].length, 0.0
        yield Sphere(Role.MARK, settings.radius, Anchor.at((obj, name)), tail)
    if not settings.bones:
        yield Sphere(Role.MARK, settings.radius, Anchor.at(obj))
    if settings.use_floor:
        half_size = max(longest_side(obj), _FLOOR_RADII * settings.radius)
        place = (obj, settings.bones[0]) if settings.bones else obj
        yield Floor(settings.floor_height, half_size, Anchor.at(place))
