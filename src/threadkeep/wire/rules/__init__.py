"""What providers refuse, a module for each rule. `wire/repair.py` says which hold for which format.

A rule takes messages and returns them so that it holds, with a sentence in `repairs` for each of the caller's that it
changed. It leaves alone whatever the provider is not documented to refuse, and whatever we do not understand.
"""
