"""Stage 2: how each rate depends on the states and inputs, before any law is sought."""
