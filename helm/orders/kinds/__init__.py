"""One small module for each kind of order that the worker runs."""
