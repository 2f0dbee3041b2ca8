"""Shoalmark: one trusted ground truth from underwater video and many people's work."""
