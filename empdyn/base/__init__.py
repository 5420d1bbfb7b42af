"""What every stage stands on: expressions, the compiled evaluator, integrators, the data and the model."""
