"""Survey results: MaxN, effort and richness for each sample, and the files that carry them."""
