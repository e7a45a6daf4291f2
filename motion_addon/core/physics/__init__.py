"""Time steps, forces, collision queries and the two implicit solvers."""
