"""Add clips to a GLB or an FBX file that has none, straight from arrays. No bpy is needed."""
