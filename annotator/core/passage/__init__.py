"""Fish that pass a line: their crossings, and the counts by hour."""
