"""Helm as an MCP server."""
