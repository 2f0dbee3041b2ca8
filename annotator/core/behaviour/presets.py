"""Tables 1 and 2 of Fish4Knowledge D5.6, with the names in their accepted spelling."""

from annotator.core.behaviour.rules import Kind, Rule

MEANINGS = {  # table 1: what solitary and pairing mean
    "Dascyllus reticulatus": ("Abnormal", "Breeding"),
    "Chromis margaritifer": ("Normal", "Breeding"),
    "Plectroglyphidodon dickii": ("Unknown", "Breeding"),
    "Acanthurus nigrofuscus": ("Abnormal", "Unknown"),
    "Pomacentrus moluccensis": ("Abnormal", "Breeding"),
    "Chaetodon trifascialis": ("Normal", "Normal or breeding"),
    "Zebrasoma scopas": ("Juvenile", "Rare"),
    "Scolopsis bilineata": ("Juvenile", "Adult"),
    "Amphiprion clarkii": ("Unknown", "Breeding"),
    "Siganus fuscescens": ("Abnormal", "Unknown"),
}

RULES = (  # table 2
    Rule(Kind.SOLITARY, "Chromis margaritifer", min_frames=30, timespan=35),
    Rule(Kind.SOLITARY, "Chaetodon trifascialis", min_frames=10, timespan=10),
    Rule(Kind.SOLITARY, "Scolopsis bilineata", min_frames=25, timespan=25),
    Rule(Kind.PAIR, "Dascyllus reticulatus", min_frames=10, timespan=25),
    Rule(Kind.PAIR, "Plectroglyphidodon dickii", min_frames=5, timespan=20),
    Rule(Kind.PAIR, "Pomacentrus moluccensis", min_frames=10, timespan=5),
)

NAMED_RULES = {f"{'Solitary' if r.kind == Kind.SOLITARY else 'Pairing'} {r.species}": r for r in RULES}
