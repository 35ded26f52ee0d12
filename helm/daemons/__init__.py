"""One entry point for each supervised process."""
