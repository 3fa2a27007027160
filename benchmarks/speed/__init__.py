"""The jobs of `python -m benchmarks`. Each takes the bench, and yields rows of the table."""
