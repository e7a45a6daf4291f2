"""Cutting a mesh into pieces: patches of its surface, or solid Voronoi cells."""
