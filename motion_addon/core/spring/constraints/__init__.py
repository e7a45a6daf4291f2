"""What holds springs back: contacts, limits and cloth, as rows for the active-set solve."""
