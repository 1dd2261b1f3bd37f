"""Runs as one HTML page that needs no script, font or network."""

from threadkeep.bench.report.page import page

__all__ = ["page"]
