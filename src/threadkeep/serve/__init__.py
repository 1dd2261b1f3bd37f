"""Servers: the proxy and the MCP server."""
