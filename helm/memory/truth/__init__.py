"""Which statements still hold."""
