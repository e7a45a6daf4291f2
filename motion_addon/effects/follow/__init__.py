"""Send objects along a curve."""
