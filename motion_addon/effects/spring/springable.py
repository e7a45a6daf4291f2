"""Which keyed numbers can take a spring."""

from __future__ import annotations

from typing import Any

from bpy.types import ID, Object

from ...blender.animation import drivers
from ...blender.animation.property_layers import (
    KeyedProperty,
    find,
    helper_of,
    is_from_library,
    library_indices,
    path_of,
    reads,
)
from ...blender.data import data_paths
from ...blender.data.objects import require_editable
from ...blender.data.overrides import is_local, reference_of
from ...core.errors import MotionError
from ...framework.storage import origin

_NEVER_SAVED = {"WINDOWMANAGER", "SCREEN", "WORKSPACE"}


def require_springable(root: ID, data_path: str, helper: Object | None) -> KeyedProperty:
    number = find(root, data_path)
    if number is None:
        raise MotionError(
            f'"{root.name}" has no number at {data_path!r}. Right-click the number and use Copy '
            "Data Path. Paths look like data.lens or location[2]."
        )
    _require_saved(number)
    indices = number.keyed_indices()
    for curve in drivers.all_on(number.data):
        taken = path_of(curve) == number.path and curve.array_index in (indices or [0])
        if is_from_library(number.data, curve) and not _is_in_use(curve):
            continue
        if taken and reads(curve, None):
            raise MotionError(
                f"{data_path} still has the driver of a deleted spring. Use Clean Up first."
            )
        if taken and not reads(curve, helper):
            raise MotionError(
                f"{data_path} already has a driver or a spring. Edit that, or spring the number "
                "that the driver reads."
            )
    # A shot need not animate every number that its library springs.
    if not (indices or (helper and origin.is_inherited(helper))):
        raise MotionError(
            f'{data_path} of "{root.name}" has no keys to spring after. Key it first.'
        )
    return number


def _require_saved(number: KeyedProperty) -> None:
    data, _ = data_paths.embedding(number.data)
    require_editable(data)
    if data.id_type in _NEVER_SAVED or not data.users or number.path.startswith("motion_effect"):
        raise MotionError(f"A spring on {number.path} would not be saved. Choose another number.")
    is_animated_in_library = getattr(reference_of(number.data), "animation_data", None)
    if is_animated_in_library and not library_indices(number.data, number.path):
        raise MotionError(
            f'"{data.name}" overrides linked data with animation of its own, so Blender would '
            "drop the spring's driver on reloading. Make it local, or add the spring in its file."
        )


def _is_in_use(library_driver: Any) -> bool:
    helper = helper_of(library_driver)
    return bool(helper and is_local(helper))
