"""Species lists and deployment metadata, as people keep them in spreadsheets."""
