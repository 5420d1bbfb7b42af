"""Stage 1: reading a table, giving its columns roles, and differentiating it."""
