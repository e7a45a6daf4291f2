"""Bezier curves from points, which may be objects that the curve then follows."""
