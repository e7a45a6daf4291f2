"""The spring effect, which picks its variant from what it is on."""

from __future__ import annotations

from ...framework.base import Kind
from ...framework.protocols import HasVariants
from .on_bones import BoneSpring
from .on_number import NumberSpring
from .on_object import ObjectSpring
from .settings import SpringSettings
from .state import SpringState

_ON_BONES, _ON_NUMBER = BoneSpring(), NumberSpring()


class Spring(ObjectSpring, HasVariants[SpringSettings, SpringState]):
    def variant(self, settings: SpringSettings) -> Kind[SpringSettings, SpringState]:
        return _ON_BONES if settings.bones else _ON_NUMBER if settings.data_path else self
