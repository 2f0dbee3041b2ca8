from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("learning", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="trainedmodel", name="searches_sets", field=models.BooleanField(default=False)
        ),
    ]
