"""The sentences worth keeping, each an exact span of a message."""
