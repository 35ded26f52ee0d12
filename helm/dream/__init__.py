"""The nightly pass: contradictions, staleness and beliefs."""
