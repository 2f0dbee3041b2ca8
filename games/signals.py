from annotator.common.signals import Signal
from annotator.projects.models import User

guest_merged = Signal[[User], None]()
"""This account has taken over a guest's rows."""
