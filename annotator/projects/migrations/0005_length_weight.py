from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_define_imported_attributes")]

    operations = [
        migrations.AddField(
            "taxon", "weight_a", models.FloatField(blank=True, null=True, verbose_name="length-weight a")
        ),
        migrations.AddField(
            "taxon", "weight_b", models.FloatField(blank=True, null=True, verbose_name="length-weight b")
        ),
    ]
