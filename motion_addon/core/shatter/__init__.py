"""The mathematics round a rigid-body solve of solid pieces."""
