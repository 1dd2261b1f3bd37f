"""Servers: the proxy, the MCP server and the inspector."""
