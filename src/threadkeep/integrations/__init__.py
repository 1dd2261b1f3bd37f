"""Adapters for SDKs, frameworks and coding agents."""
