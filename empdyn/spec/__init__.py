"""The schema of the analysis file, which is also the source of the library's keyword settings."""
