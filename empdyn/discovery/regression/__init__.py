"""Laws found by regression: maps, and the classical route through an estimated derivative."""
