"""The matching game, free of Django: section 6 of Fish4Knowledge's deliverable 5.6."""
