"""Outside programs and the files that ship with the package."""
