"""What a helper model is asked for, and how its answers are checked."""
