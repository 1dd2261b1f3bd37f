"""The parts of the default checkpoint, one to a file. Start at note.py, which puts them together."""
