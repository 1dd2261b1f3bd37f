"""The parts of the default checkpoint, one to a file. `strategies/keep.py` shares the room among them."""
