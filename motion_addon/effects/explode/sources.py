"""The objects that an explosion stands in for."""

from __future__ import annotations

from bpy.types import Collection, Object

from ...blender.data.objects import SURFACE_TYPES, require_editable, require_not_in_edit_mode
from ...core.errors import MotionError
from ...framework.pieces.hiding import sources_of
from .settings import ExplodeSettings
from .state import ExplodeData


def listed(effect: ExplodeData) -> list[Object]:
    return members(effect.settings, {*effect.created}, {*sources_of(effect)})


def members(settings: ExplodeSettings, made: set[Object], kept: set[Object]) -> list[Object]:
    """Of a collection, those that would render if the explosion did not hide them."""
    first = [settings.obj]
    if isinstance(settings.obj, Collection):
        solid = [o for o in settings.obj.all_objects if o.type in SURFACE_TYPES and o not in made]
        first = [obj for obj in solid if obj in kept or not obj.hide_render]
    return [obj for obj in dict.fromkeys([*first, *settings.others]) if obj]


def require_usable(effect: ExplodeData, sources: list[Object]) -> None:
    if not sources:
        raise MotionError(f'"{effect.settings.obj.name}" holds nothing to explode. Add a mesh.')
    made = set(effect.created)
    for obj in sources:
        if obj.type not in SURFACE_TYPES or obj in made:
            raise MotionError(f'"{obj.name}" cannot explode. Choose a mesh, a text or a curve.')
        require_editable(obj)
        require_not_in_edit_mode(obj)
