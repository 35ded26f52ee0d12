"""What the store keeps of the operator's phone."""
