"""One operator's folder: its paths, settings, tokens and processes."""
