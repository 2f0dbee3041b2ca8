"""Jobs that belong to no project that people can open."""

from annotator.projects.models import Project


def site_project() -> Project:
    """People's names for projects are stripped, so none can take one that starts with a space."""
    return Project.with_hidden.get_or_create(name=" site", hidden=True)[0]
