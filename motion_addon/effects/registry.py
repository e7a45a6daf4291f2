"""The one list of effects."""

from __future__ import annotations

from typing import Any

from ..framework.base import Kind
from .burst.kind import Burst
from .curve.kind import Curve
from .deal.kind import Deal
from .explode.kind import Explode
from .flip import Flip
from .follow.kind import Follow
from .hose.kind import Hose
from .spring.kind import Spring
from .walk.kind import Walk

_ALL: list[Kind[Any]] = [
    Curve(),
    Hose(),
    Spring(),
    Flip(),
    Explode(),
    Follow(),
    Deal(),
    Burst(),
    Walk(),
]
KINDS = {kind.name: kind for kind in _ALL}
