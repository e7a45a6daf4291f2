"""Export a scene's motion as one clip.

`recording` plays the scene and samples it. `stage` rebuilds that motion in a temporary scene, on
stand-ins: copies that have only linear keys, skins and shape keys. `writing` passes that scene to
Blender's glTF or FBX exporter.
"""
