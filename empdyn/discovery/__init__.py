"""Stage 3: find a law, or fit a specified one."""
