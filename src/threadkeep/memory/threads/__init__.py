"""A conversation with a budget: what it receives, and what it sends. Start at fitting.py."""
