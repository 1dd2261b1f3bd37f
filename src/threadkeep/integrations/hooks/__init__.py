"""Hooks for Claude Code and Codex: take in the transcript before a compaction, and give a note back after it."""

from threadkeep.integrations.hooks.respond import respond
from threadkeep.integrations.hooks.settings import settings_for

__all__ = ["respond", "settings_for"]
