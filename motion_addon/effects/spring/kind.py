"""The spring effect, which picks its variant from what it is on."""

from __future__ import annotations

from ...framework.base import Kind
from .on_bones import BoneSpring
from .on_number import NumberSpring
from .on_object import ObjectSpring
from .settings import SpringSettings

_ON_BONES, _ON_NUMBER = BoneSpring(), NumberSpring()


class Spring(ObjectSpring):
    def variant(self, settings: SpringSettings) -> Kind[SpringSettings]:
        return _ON_BONES if settings.bones else _ON_NUMBER if settings.data_path else self
