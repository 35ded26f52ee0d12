"""What reaches the operator without being asked for: the digest, nudges and the review queue."""
