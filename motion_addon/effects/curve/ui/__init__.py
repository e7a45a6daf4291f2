"""The curve's operators."""
