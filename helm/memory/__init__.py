"""What Helm knows, and recall over it."""
