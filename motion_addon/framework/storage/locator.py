"""Find an effect again by its id, without looking at every object in the file."""

from __future__ import annotations

import bpy
from bpy.types import Object, Scene

from ...core.errors import MotionError
from ..base import AnyEffect
from . import home_scene, record


class Locator:
    """It holds no Blender data, so it outlives undo and reloading. It never changes the file."""

    def __init__(self, effect: AnyEffect, scene: Scene) -> None:
        self._id = effect.id
        self._kind = effect.kind.name
        self._host_name = effect.host.name
        self._scene_uid = scene.session_uid

    def load(self) -> AnyEffect:
        host = self._host()
        return record.load(host, home_scene.to_check(host, self._scene()))

    def load_to_bake(self) -> AnyEffect:
        host = self._host()
        return record.load(host, home_scene.to_bake(host, self._scene()))

    def _host(self) -> Object:
        """Where it was last seen. Only a rename, or its removal, takes a search."""
        record.require_registered()
        host = bpy.data.objects.get((self._host_name, None))
        if not (host and self._is_mine(host)):
            host = next(filter(self._is_mine, record.hosts()), None)
        if host is None:
            raise MotionError(f"This {self._kind.lower()} has been removed. Add a new one.")
        self._host_name = host.name
        return host

    def _is_mine(self, obj: Object) -> bool:
        return record.is_host(obj) and record.of(obj).id == self._id

    def _scene(self) -> Scene:
        """The one that the effect was listed for, or after a reload the current one."""
        known = (scene for scene in bpy.data.scenes if scene.session_uid == self._scene_uid)
        return next(known, None) or bpy.context.scene or bpy.data.scenes[0]
