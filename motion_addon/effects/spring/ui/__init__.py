"""The spring's operators and panel."""
