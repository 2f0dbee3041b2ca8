"""The model for installations with torch: one network finds fish, and another names their tracks."""
