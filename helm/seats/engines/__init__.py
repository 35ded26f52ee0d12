"""What can sit in a seat. Each engine makes one attempt; `seats.consulting` has the retries."""
