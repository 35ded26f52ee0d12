"""The operator's calendars, read and never written."""
