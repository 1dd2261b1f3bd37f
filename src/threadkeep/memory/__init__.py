"""Memory and Thread: the log, facts, recall and compaction, tied to a store."""
