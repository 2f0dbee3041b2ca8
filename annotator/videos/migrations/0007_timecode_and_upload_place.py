from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('videos', '0006_cameras_required'),
    ]

    operations = [
        migrations.AddField(
            model_name='upload',
            name='place',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='video',
            name='timecode',
            field=models.FloatField(blank=True, null=True),
        ),
    ]
