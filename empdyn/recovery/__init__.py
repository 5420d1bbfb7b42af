"""Benchmarks on systems whose laws are known, and the website that shows them."""
