from django.urls import path

from annotator.projects import api, attribute_views, species_table, views

app_name = "projects"
urlpatterns = [
    path("", views.project_list, name="list"),
    path("projects/new/", views.new_project, name="new"),
    path("projects/<int:project_id>/", views.project_home, name="home"),
    path("projects/<int:project_id>/edit/", views.edit_project, name="edit"),
    path("projects/<int:project_id>/people/", views.member_list, name="people"),
    path("members/<int:membership_id>/role/", views.change_role, name="change-role"),
    path("members/<int:membership_id>/remove/", views.remove_member, name="remove-member"),
    path("members/<int:membership_id>/reset-link/", views.create_reset_link, name="reset-link"),
    path("invitations/<int:invitation_id>/revoke/", views.revoke_invitation, name="revoke"),
    path("projects/<int:project_id>/species/", views.species_list, name="species"),
    path("projects/<int:project_id>/species/new/", views.new_taxon, name="new-taxon"),
    path("projects/<int:project_id>/species/starter/", views.add_starter_species, name="starter-species"),
    path("projects/<int:project_id>/species/import/", species_table.import_species, name="import-species"),
    path(
        "projects/<int:project_id>/species/download/", species_table.download_species, name="download-species"
    ),
    path("taxa/<int:taxon_id>/", views.edit_taxon, name="edit-taxon"),
    path("taxa/<int:taxon_id>/delete/", views.delete_taxon, name="delete-taxon"),
    path("projects/<int:project_id>/attributes/", attribute_views.attribute_list, name="attributes"),
    path("projects/<int:project_id>/attributes/new/", attribute_views.new_attribute, name="new-attribute"),
    path("projects/<int:project_id>/attributes/preset/", attribute_views.add_preset, name="add-preset"),
    path("attributes/<int:attribute_id>/", attribute_views.edit_attribute, name="edit-attribute"),
    path("attributes/<int:attribute_id>/delete/", attribute_views.delete_attribute, name="delete-attribute"),
    path("api/projects/", api.ProjectListView.as_view(), name="api-projects"),
    path("api/projects/<int:project_id>/", api.ProjectDetailView.as_view(), name="api-project"),
    path("api/projects/<int:project_id>/taxa/", api.TaxonListView.as_view(), name="api-taxa"),
    path("api/projects/<int:project_id>/attributes/", api.AttributeListView.as_view(), name="api-attributes"),
    path("api/taxa/<int:taxon_id>/", api.TaxonDetailView.as_view(), name="api-taxon"),
]
