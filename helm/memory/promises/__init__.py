"""What the operator owes and is owed."""
