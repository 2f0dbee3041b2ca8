"""LifeCLEF 2015's 15 fish species, with which a project can start."""

# Scientific name, common name, family.
STARTER_SPECIES = (
    ("Abudefduf vaigiensis", "Indo-Pacific sergeant", "Pomacentridae"),
    ("Acanthurus nigrofuscus", "Brown surgeonfish", "Acanthuridae"),
    ("Amphiprion clarkii", "Yellowtail clownfish", "Pomacentridae"),
    ("Chaetodon lunulatus", "Oval butterflyfish", "Chaetodontidae"),
    ("Chaetodon speculum", "Mirror butterflyfish", "Chaetodontidae"),
    ("Chaetodon trifascialis", "Chevron butterflyfish", "Chaetodontidae"),
    ("Chromis chrysura", "Stout chromis", "Pomacentridae"),
    ("Dascyllus aruanus", "Whitetail dascyllus", "Pomacentridae"),
    ("Dascyllus reticulatus", "Reticulate dascyllus", "Pomacentridae"),
    ("Hemigymnus melapterus", "Blackeye thicklip", "Labridae"),
    ("Myripristis kuntee", "Shoulderbar soldierfish", "Holocentridae"),
    ("Neoglyphidodon nigroris", "Black-and-gold chromis", "Pomacentridae"),
    ("Pempheris vanicolensis", "Vanikoro sweeper", "Pempheridae"),
    ("Plectroglyphidodon dickii", "Blackbar devil", "Pomacentridae"),
    ("Zebrasoma scopas", "Twotone tang", "Acanthuridae"),
)
