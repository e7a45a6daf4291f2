"""Export a scene's motion as clips.

`recording` plays the scene and samples it. `stage` rebuilds it in a temporary scene, on stand-ins:
copies that move only as a file can say, by transforms, skins and shape keys. `check` compares the
two. `writing` has Blender's exporters write the stage at rest, and `formats` adds the clips.
"""
