"""What a text says, found without a model and without I/O."""
