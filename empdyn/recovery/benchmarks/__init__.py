"""What a suite measures. Each module has `run(case)`, which returns the measures of one case."""
