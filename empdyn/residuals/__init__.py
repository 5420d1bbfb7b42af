"""Stage 4: whether what a law leaves unexplained is noise, and what kind of noise."""
