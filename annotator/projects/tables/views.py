from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.tables.species import read_species
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.projects.tables.pages import TableKind, download, import_page
from annotator.projects.tables.species import plan_species, species_rows

SPECIES = TableKind(
    noun="species",
    list_url="projects:species",
    download_url="projects:download-species",
    guide=[
        ("Scientific name", "Or Genus and Species in two columns. The rest are optional."),
        ("Common name, Family", "As you want them shown."),
        ("Rank", "Species, genus or family."),
        ("Synonyms", "Separated by semicolons. They are added to those in the list."),
        ("AphiaID", "The number in WoRMS, or its LSID."),
    ],
    read=read_species,
    plan=plan_species,
)


@require_http_methods(["GET", "POST"])
def import_species(request: HttpRequest, project_id: int) -> HttpResponse:
    return import_page(request, get_project(request.user, project_id, Role.EXPERT), SPECIES)


@require_GET
def download_species(request: HttpRequest, project_id: int) -> HttpResponse:
    return download("species.csv", species_rows(get_project(request.user, project_id, Role.PLAYER)))
