"""The contents of meshes: reading them, building them, and carrying them to another."""
