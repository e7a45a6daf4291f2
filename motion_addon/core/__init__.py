"""The mathematics: numpy arrays in and out, never bpy or mathutils."""
