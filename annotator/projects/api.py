from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects import access, attributes, services, taxa
from annotator.projects.models import ATTRIBUTE_HOLDERS, ATTRIBUTE_KINDS, Project, Role, Taxon


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["id", "name", "description", "created_at"]


class TaxonSerializer(serializers.ModelSerializer):
    synonyms = serializers.ListField(
        child=serializers.CharField(max_length=200), max_length=50, required=False
    )

    class Meta:
        model = Taxon
        fields = [
            *("id", "name", "common_name", "rank", "genus", "family", "synonyms"),
            *("fishbase_url", "aphia_id", "weight_a", "weight_b"),
        ]


class AttributeChoiceSerializer(serializers.Serializer):
    value = serializers.CharField(help_text="What a fish stores. It stays when the choice is renamed.")
    label = serializers.CharField()  # type: ignore[assignment]
    shortcut = serializers.CharField(allow_null=True, help_text="The digit that sets it, with Shift.")


class AttributeSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="Its name in a track's or an object's `attributes`.")
    name = serializers.CharField()
    applies_to = serializers.ChoiceField(ATTRIBUTE_HOLDERS)
    kind = serializers.ChoiceField(ATTRIBUTE_KINDS)
    choices = AttributeChoiceSerializer(many=True)
    role = serializers.CharField(allow_blank=True, help_text="`stage`, `sex`, `activity` or empty.")
    shortcut = serializers.CharField(allow_null=True, help_text="For a kind other than a choice.")


class AttributeListView(APIView):
    @extend_schema(responses=AttributeSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        project = access.get_project(request.user, project_id, Role.ANNOTATOR)
        return Response(attributes.attribute_props(project.pk))


class ProjectListView(generics.ListCreateAPIView):
    serializer_class = ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> QuerySet[Project]:
        return access.visible_projects(access.signed_in_user(self.request))

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        access.require_site_admin(request.user)
        return super().create(request)

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        admin = access.signed_in_user(self.request)
        serializer.instance = services.create_project(**serializer.validated_data, admin=admin)


class ProjectDetailView(generics.RetrieveAPIView):
    serializer_class = ProjectSerializer
    queryset = Project.objects.none()

    def get_object(self) -> Project:
        return access.get_project(self.request.user, self.kwargs["project_id"], Role.PLAYER)


class TaxonListView(generics.ListCreateAPIView):
    serializer_class = TaxonSerializer
    queryset = Taxon.objects.none()

    def get_queryset(self) -> QuerySet[Taxon]:
        return access.get_project(self.request.user, self.kwargs["project_id"], Role.PLAYER).taxa.all()

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        self.project = access.get_project(request.user, self.kwargs["project_id"], Role.EXPERT)
        return super().create(request)

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = taxa.save_taxon(Taxon(project=self.project, **serializer.validated_data))


class TaxonDetailView(generics.RetrieveUpdateDestroyAPIView):
    serializer_class = TaxonSerializer
    queryset = Taxon.objects.none()
    http_method_names = ["get", "patch", "delete"]

    def get_object(self) -> Taxon:
        role = Role.PLAYER if self.request.method in SAFE_METHODS else Role.EXPERT
        return access.get_taxon(self.request.user, self.kwargs["taxon_id"], role)

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Taxon)
        old_name = serializer.instance.name
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        taxa.drop_what_name_implied(serializer.instance, old_name)
        taxa.save_taxon(serializer.instance)

    def perform_destroy(self, instance: Taxon) -> None:
        taxa.delete_taxon(instance)
