"""The handoff text of a project or a conversation, made by code from the store."""
