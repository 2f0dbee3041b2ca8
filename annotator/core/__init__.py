"""Algorithms and formats. Arrays and dataclasses in and out; no Django, no Celery."""
