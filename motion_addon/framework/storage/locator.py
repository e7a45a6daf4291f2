"""Find an effect again by its id, without looking at every object in the file."""

from __future__ import annotations

import bpy
from bpy.types import Object, Scene

from ...blender.data.membership import in_scene
from ...core.errors import MotionError
from ..base import AnyEffect
from . import record


class Locator:
    """It holds no Blender data, so it outlives undo and reloading. It never changes the file."""

    def __init__(self, effect: AnyEffect) -> None:
        self._id = effect.id
        self._kind = effect.kind.name
        self._host_name = effect.host.name
        self._scene_uid = effect.scene.session_uid

    def load(self) -> AnyEffect:
        host = self._host()
        return record.load(host, self._scene(host))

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

    def _scene(self, host: Object) -> Scene:
        """Of those that hold the host: the one that it was made for, or else the current one."""

        def rank(scene: Scene) -> tuple[bool, bool]:
            return scene.session_uid != self._scene_uid, scene != bpy.context.scene

        scenes = sorted(bpy.data.scenes, key=rank)
        if len(scenes) == 1:
            return scenes[0]
        return next((scene for scene in scenes if in_scene(scene, [host])), scenes[0])
