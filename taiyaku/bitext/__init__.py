"""What word links are used for."""
