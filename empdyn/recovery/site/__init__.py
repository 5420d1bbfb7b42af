"""The website: pages written from the saved results, and rendered by Quarto with the manual."""
