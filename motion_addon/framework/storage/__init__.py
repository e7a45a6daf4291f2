"""How an effect is stored in a .blend file, and found again."""
