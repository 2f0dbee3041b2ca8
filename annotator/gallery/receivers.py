from annotator.assist.signals import detector_run_stored
from annotator.core.renumbering import Renumbering
from annotator.core.serialization import unpack_annotation
from annotator.gallery.models import DrawnFish, Stretch, Tile, pack_track
from annotator.groundtruth.models import GroundTruth
from annotator.videos.models import Video
from annotator.videos.signals import frames_renumbered


@detector_run_stored.connect
def rank_new_proposals(run: GroundTruth) -> None:
    from annotator.gallery.dealing import rank_proposals  # it brings scikit-learn

    rank_proposals(run)


@frames_renumbered.connect
def discard_renumbered_pages(video: Video, renumbering: Renumbering) -> None:
    """What was confirmed moves with the ground truth. What was only dealt is dealt again."""
    Tile.objects.filter(video=video).delete()
    Stretch.objects.filter(video=video).delete()
    for fish in DrawnFish.objects.filter(video=video):
        moved = renumbering.annotation(unpack_annotation(fish.packed))
        for track in moved.tracks:
            fish.first_frame, fish.last_frame = track.frames[[0, -1]].tolist()
            fish.packed = pack_track(track)
            fish.save()
        if not moved.tracks:
            fish.delete()
