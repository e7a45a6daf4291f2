"""Shatter: solid pieces that fall, tumble and pile up."""
