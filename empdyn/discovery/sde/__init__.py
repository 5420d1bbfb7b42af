"""Stochastic differential equations: drift and diffusion from the raw increments."""
