"""Figures, in one theme. They draw results and compute nothing."""
