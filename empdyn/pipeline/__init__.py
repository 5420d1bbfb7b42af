"""From an analysis to a report: the stages as notebooks, their cache, rendering, and batches."""
