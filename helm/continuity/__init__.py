"""What carries a project from one conversation to the next."""
