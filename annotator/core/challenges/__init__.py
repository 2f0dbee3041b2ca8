"""LifeCLEF's three tasks: how their data is split, and how runs are read and scored."""
