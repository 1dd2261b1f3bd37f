"""Fitting a history to a budget: the checkpoint, clipping, the strategies and their driver."""
