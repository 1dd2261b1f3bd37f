"""What an operator does to a store: checks, backups, pruning and export."""
