"""The rules of Flash the Fish, free of Django. See docs/use/games.md."""
