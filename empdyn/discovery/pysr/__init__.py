"""PySR (SymbolicRegression.jl) as a proposer. Its front goes to the same judge as every other proposal."""

from empdyn.discovery.pysr.search import propose

__all__ = ["propose"]
