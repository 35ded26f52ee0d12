"""The HTTP API that the frontman process serves on loopback."""
