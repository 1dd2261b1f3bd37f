"""Benchmarks. docs/benchmarks.md says what they measure.

Each is a `Benchmark` that declares its metrics, and a function from one unit of work to `Result`s. `runner.execute`
saves, resumes and spreads the work. The summary, `report` and `compare` know only results, so they serve them all.
"""
