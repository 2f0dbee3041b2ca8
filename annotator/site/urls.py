from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from annotator.site import views

# Swagger UI styles its own elements inline. Scripts stay as strict as on every other page.
api_page = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="site:schema")
)

app_name = "site"
urlpatterns = [
    path("health/", views.health, name="health"),
    path("api/", api_page, name="api-docs"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
]
