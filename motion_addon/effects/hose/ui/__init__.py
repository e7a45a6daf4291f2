"""The hose's operators."""
