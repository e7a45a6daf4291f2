"""The spring effect, whose settings choose the variant for an object, bones or a number."""

from __future__ import annotations

from ...framework.base import Kind
from ...framework.protocols import HasVariants
from .on_bones import BoneSpring
from .on_number import NumberSpring
from .on_object import ObjectSpring
from .settings import SpringSettings
from .state import SpringState

_ON_BONES = BoneSpring()
_ON_NUMBER = NumberSpring()


class Spring(ObjectSpring, HasVariants[SpringSettings, SpringState]):
    def variant(self, settings: SpringSettings) -> Kind[SpringSettings, SpringState]:
        if settings.bones:
            return _ON_BONES
        return _ON_NUMBER if settings.data_path else self
