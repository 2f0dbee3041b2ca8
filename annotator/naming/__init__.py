"""Suggests species for a fish, from the names that people have given so far."""
