"""Long adversarial research, as a work order."""
