"""Drawing a curve. The splines are in core.bezier."""
