"""What a scope knows: its log, the facts in it, searching it and forgetting."""
