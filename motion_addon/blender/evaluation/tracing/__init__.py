"""The parts of a trace. `dependencies.Trace` puts them together."""
