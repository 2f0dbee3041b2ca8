"""What higher apps may need to hear of a project. The sender is always the `Project` class."""

from django.dispatch import Signal

context_changed = Signal()
"""Its species list, or where its videos lie in their periods, has changed. Sent with `project_id`."""

access_reduced = Signal()
"""A member may no longer annotate in it. Sent with `project_id` and `user`."""
