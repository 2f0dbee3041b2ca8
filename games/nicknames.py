"""Friendly names, made only of words that are safe on a museum's wall."""

import random

MOODS = (
    "Agile Amber Bold Bouncy Brave Breezy Bright Bubbly Calm Cheery Clever Coral Cosmic Curious Dapper "
    "Daring Dazzling Eager Fearless Friendly Gentle Gleaming Golden Happy Jolly Keen Kind Lively Lucky "
    "Merry Mighty Nimble Plucky Quick Silver Snappy Sparkly Speedy Sunny Swift"
)
CREATURES = (
    "Albatross Anchovy Angelfish Barracuda Beluga Blenny Chromis Cuttlefish Dolphin Dugong Goby Grouper "
    "Guppy Haddock Herring Limpet Lionfish Lobster Mackerel Manta Marlin Minnow Moray Narwhal Nautilus "
    "Octopus Orca Otter Parrotfish Pelican Penguin Puffin Sailfish Sardine Seahorse Seal Starfish Tuna "
    "Turtle Wrasse"
)


def nickname(taken: set[str]) -> str:
    """A random two-word name that is not `taken`. A number is added only if the two words are taken."""
    words = f"{random.choice(MOODS.split())} {random.choice(CREATURES.split())}"
    name, number = words, 1
    while name in taken:
        number += 1
        name = f"{words} {number}"
    return name
