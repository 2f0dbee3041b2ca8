from annotator.best.signals import consolidation_starting
from annotator.clicks import services

consolidation_starting.connect(services.consolidate_project_plays)
