from django.urls import path

from annotator.projects import api, views
from annotator.projects.tables import views as tables

app_name = "projects"
urlpatterns = [
    path("", views.project_list, name="list"),
    path("projects/new/", views.new_project, name="new"),
    path("projects/<int:project_id>/", views.home, name="home"),
    path("projects/<int:project_id>/edit/", views.edit_project, name="edit"),
    path("projects/<int:project_id>/people/", views.people, name="people"),
    path("members/<int:membership_id>/role/", views.change_role, name="change-role"),
    path("members/<int:membership_id>/remove/", views.remove_member, name="remove-member"),
    path("members/<int:membership_id>/reset-link/", views.reset_link, name="reset-link"),
    path("invitations/<int:invitation_id>/revoke/", views.revoke_invitation, name="revoke"),
    path("projects/<int:project_id>/species/", views.species, name="species"),
    path("projects/<int:project_id>/species/new/", views.new_taxon, name="new-taxon"),
    path("projects/<int:project_id>/species/starter/", views.add_starter_species, name="starter-species"),
    path("projects/<int:project_id>/species/import/", tables.import_species, name="import-species"),
    path("projects/<int:project_id>/species/download/", tables.download_species, name="download-species"),
    path("taxa/<int:taxon_id>/", views.edit_taxon, name="edit-taxon"),
    path("taxa/<int:taxon_id>/delete/", views.delete_taxon, name="delete-taxon"),
    path("api/projects/", api.Projects.as_view(), name="api-projects"),
    path("api/projects/<int:project_id>/", api.OneProject.as_view(), name="api-project"),
    path("api/projects/<int:project_id>/taxa/", api.Taxa.as_view(), name="api-taxa"),
    path("api/taxa/<int:taxon_id>/", api.OneTaxon.as_view(), name="api-taxon"),
]
