"""A mesh that flies apart, face by face, from one Progress slider."""
