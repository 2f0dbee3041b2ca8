"""Calibrations, which two cameras of a deployment they describe, and the sync of those cameras."""
