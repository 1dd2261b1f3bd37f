"""Keep a long-running LLM agent inside its token budget without losing the thread."""
