"""The burst's operators and panel."""
