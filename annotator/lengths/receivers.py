from annotator.best.signals import release_created
from annotator.lengths import services
from annotator.lengths.rigs.services import renumber_sync_points
from annotator.lengths.signals import calibration_given, sync_changed
from annotator.videos.signals import frames_renumbered, frames_resized, timeline_changed

release_created.connect(services.freeze_lengths)
calibration_given.connect(services.follow_pair)
sync_changed.connect(services.check_sync)
timeline_changed.connect(services.check_sync)
frames_renumbered.connect(services.renumber_measurements)
frames_renumbered.connect(renumber_sync_points)
frames_resized.connect(services.reframe_measurements)
