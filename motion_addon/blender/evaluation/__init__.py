"""What a motion depends on, and sampling it."""
