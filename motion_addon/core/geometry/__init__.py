"""Vectors, rotations, lines and meshes, with no notion of time."""
