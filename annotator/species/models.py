"""Crops, their clusters and labels, the table of votes, and the screens and sheets on which people vote."""

from django.db import models

from annotator.projects.models import Project, Taxon, User
from annotator.videos.models import Video, VideoPart

SUREST_FIRST = ("-gold", "-confidence", "id")  # orders a label's crops


class Setup(models.Model):
    """A project's choices about species work."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    method = models.CharField(max_length=20, default="default")  # how `aggregate_labels` combines the votes
    embedder = models.CharField(max_length=300, blank=True)  # the one that made the present clusters


class Batch(models.Model):
    """One uploaded folder or zip."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="crop_batches")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=255)
    # whether its folder names are labels, and how far they are trusted
    folders = models.CharField(max_length=10)
    report = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]


class Label(models.Model):
    """A kind of fish. It is unnamed until an expert gives it a taxon."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    taxon = models.OneToOneField(Taxon, models.RESTRICT, null=True, related_name="label")
    name = models.CharField(max_length=200, blank=True)  # a working name; show `title`
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    representative = models.ForeignKey("Crop", models.SET_NULL, null=True, related_name="+")
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def title(self) -> str:
        return self.taxon.name if self.taxon else self.name or f"Label {self.pk}"

    @property
    def current(self) -> "Label":
        """The label that this one was merged into, or else this one."""
        return self.merged_into or self


class Cluster(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="clusters")
    representative = models.ForeignKey("Crop", models.SET_NULL, null=True, related_name="+")
    size = models.PositiveIntegerField(default=0)


class CropKind(models.TextChoices):
    BEST = "best", "Best tracks"
    DETECTED = "detected", "Detected tracks"
    UPLOADED = "uploaded", "Uploaded"
    REFERENCE = "reference", "Reference pictures"  # never clustered or asked about


class Crop(VideoPart):
    project = models.ForeignKey(Project, models.CASCADE, related_name="crops")
    kind = models.CharField(max_length=10, choices=CropKind, default=CropKind.UPLOADED)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="crops")
    # The video, frame and box identify the fish even after its tracks are rebuilt. The box is the fish's own
    # [x, y, w, h], without the crop's margin.
    video = models.ForeignKey(Video, models.SET_NULL, null=True, related_name="crops")
    frame = models.PositiveIntegerField(null=True)
    box = models.JSONField(null=True)
    fish = models.CharField(max_length=64)  # shared by the views of one track
    name = models.CharField(max_length=255)  # may reveal the species
    image = models.FileField()  # a JPEG
    digest = models.CharField(max_length=32, blank=True)  # a hash of its pixels, to recognise a duplicate
    # Set together by clustering. The point is little-endian float32.
    point = models.BinaryField(null=True)
    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="crops")
    # The consensus of the votes. Only `refresh_consensus` and `aggregate_crop_votes` write these fields.
    label = models.ForeignKey(Label, models.SET_NULL, null=True, related_name="crops")
    alternative = models.ForeignKey(Label, models.SET_NULL, null=True, related_name="+")  # "label or this"
    confidence = models.FloatField(default=0)
    gold = models.BooleanField(default=False)
    bad = models.BooleanField(default=False)
    doubtful = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["project", "cluster"]),
            models.Index(fields=["project", "digest"]),
            models.Index(fields=["label", *SUREST_FIRST]),
            models.Index(fields=["project"], condition=models.Q(bad=True), name="bad_crops"),
            models.Index(fields=["project"], condition=models.Q(gold=True), name="gold_crops"),
        ]


class Embedding(models.Model):
    """A crop's features, kept apart because their kilobytes would slow every scan of the crops."""

    crop = models.OneToOneField(Crop, models.CASCADE, primary_key=True, related_name="embedding")
    embedder = models.CharField(max_length=300)
    features = models.BinaryField()  # little-endian float32


class Reference(VideoPart):
    """A picture that an expert chose for a label. An uploaded one is a crop of the REFERENCE kind."""

    video_paths = ("crop__video",)

    label = models.ForeignKey(Label, models.CASCADE, related_name="references")
    crop = models.ForeignKey(Crop, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["label", "crop"], name="one_reference_per_crop")]


class VoteAnswer(models.TextChoices):
    IS = "is"
    IS_NOT = "is_not"  # with no label: "not like the rest of that screen"
    BAD = "bad"
    NONE = "none", "None of these"


class VoteSource(models.TextChoices):
    CLEANING = "cleaning"
    EXPERT = "expert"
    INHERITED = "inherited"  # in a cluster that an expert named, but not shown to them
    GAME = "game"
    FOLDER = "folder"


class GameMode(models.TextChoices):
    PRESENT = "present", "The right answer is always there"
    REMOVED = "removed", "The right answer is sometimes missing"


class Vote(VideoPart):
    """One person's answer on one crop. Write votes with `cast_votes`."""

    video_paths = ("crop__video",)

    crop = models.ForeignKey(Crop, models.CASCADE, related_name="votes")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="species_votes")
    answer = models.CharField(max_length=10, choices=VoteAnswer, default=VoteAnswer.IS)
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="votes")
    alternative = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+")  # "A or B"
    source = models.CharField(max_length=10, choices=VoteSource)
    screen = models.CharField(max_length=64, db_index=True)  # shared by the answers given together
    expert = models.BooleanField(default=False)  # gold standard: the EXPERT source, or a trusted folder
    # These two are set only by the matching game, where `screen` names the session.
    mode = models.CharField(max_length=10, choices=GameMode, blank=True)
    candidates = models.JSONField(null=True)  # the ids of the labels on offer
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["label", "answer", "crop"])]


ID_DTYPE = "<i8"


class CleaningMode(models.TextChoices):
    GROUPS = "groups", "What is left, largest groups first"
    RARE = "rare", "Crops unlike everything labelled"
    NEIGHBOURS = "neighbours", "The nearest neighbours of a crop"
    CLUSTER = "cluster", "One cluster"


class CleaningScreen(models.Model):
    """A grid of crops that was handed to a person. While it is open, other people are given other crops."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="cleaning_screens")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    mode = models.CharField(max_length=10, choices=CleaningMode)
    crops = models.JSONField()  # ids: the representative, then the grid in order
    second_opinion = models.BooleanField(default=False)
    opened_at = models.DateTimeField(auto_now_add=True)
    answered_at = models.DateTimeField(null=True)
    made_label = models.ForeignKey("species.Label", models.SET_NULL, null=True, related_name="+")
    # The ids of the crops that it labelled or marked as bad. They are packed, because making a new screen
    # reads them from every earlier screen.
    settled = models.BinaryField(default=bytes)
    clicks = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)

    @property
    def vote_key(self) -> str:
        """The value of `Vote.screen` for the votes that were cast here."""
        return f"cleaning-{self.pk}"

    @property
    def settled_count(self) -> int:
        return len(self.settled) // 8


SHEET_SIZE = 30  # images on a sheet (Fish4Knowledge D5.6, section 6.1)


class Pile(models.TextChoices):
    CLUSTERS = "clusters"
    DOUBTFUL = "doubtful"
    BLIND = "blind"


class Sheet(models.Model):
    """The images dealt to one expert at once.

    It is stored, so that reloading the page shows the same images.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="sheets")
    expert = models.ForeignKey(User, models.CASCADE, related_name="+")
    pile = models.CharField(max_length=10, choices=Pile)
    cluster = models.ForeignKey("species.Cluster", models.SET_NULL, null=True, related_name="sheets")
    crops = models.ManyToManyField("species.Crop", related_name="sheets")
    sampled = models.BooleanField(default=False)  # other experts get copies of it
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies")
    dealt_at = models.DateTimeField(auto_now=True)
    answered_at = models.DateTimeField(null=True)
    clicks = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)

    @property
    def vote_key(self) -> str:
        """The value of `Vote.screen` for the votes that were cast here."""
        return f"sheet-{self.pk}"

    @property
    def blind(self) -> bool:
        """Whether suggested names are hidden.

        They are also hidden from the first expert of a sampled sheet, because they would bias the agreement
        figures.
        """
        return self.sampled or self.pile == Pile.BLIND


class Difficulty(models.IntegerChoices):
    VERY_EASY = 1, "Very easy"
    EASY = 2
    MIDDLING = 3, "Neither easy nor hard"
    HARD = 4
    VERY_HARD = 5, "Very hard"


class Obstacle(models.TextChoices):
    QUALITY = "quality", "The images are too small, dark or blurred"
    ALIKE = "alike", "Some species look very alike"
    SIZE = "size", "The fish's true size cannot be seen"
    POSE = "pose", "The fish is turned away or partly hidden"
    UNFAMILIAR = "unfamiliar", "I do not know some of these species well"


class Questionnaire(models.Model):
    """An expert's answers about how hard the naming was."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="questionnaires")
    expert = models.ForeignKey(User, models.CASCADE, related_name="+")
    years = models.PositiveSmallIntegerField(null=True, blank=True)
    difficulty = models.PositiveSmallIntegerField(choices=Difficulty)
    obstacles = models.JSONField(default=list, blank=True)
    comment = models.TextField(max_length=2000, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "expert"], name="one_questionnaire_each")]
