"""The walk's operators and panel."""
