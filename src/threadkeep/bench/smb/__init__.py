"""The Stigmergic Memory Benchmark: does what was said in earlier conversations reach a later answer?"""
