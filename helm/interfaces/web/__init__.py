"""The pages. Each calls the functions that the command line calls."""
