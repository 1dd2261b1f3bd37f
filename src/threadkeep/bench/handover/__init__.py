"""Scores what a strategy hands over at a cut, by what the next model must be able to answer."""
