"""The return inbox. What arrives can propose, and never decides."""
