from annotator.common.signals import Signal

worker_started = Signal[[], None]()
"""Sent once by each worker. It is the moment to queue the work that an upgrade calls for."""

worker_sweeping = Signal[[], None]()
"""Sent every few seconds while a worker runs."""
