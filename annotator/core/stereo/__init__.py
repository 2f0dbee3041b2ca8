"""Two cameras that look at one scene: their geometry, their calibration and their sync."""
