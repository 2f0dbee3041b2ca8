import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('best', '0001_initial'),
        ('jobs', '0001_initial'),
        ('projects', '0001_initial'),
        ('videos', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField()),
                ('scores', models.JSONField(null=True)),
                ('notes', models.JSONField(default=list)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='jobs.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='projects.project')),
                ('release', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='best.release')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='ScoredVideo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('coverage', models.JSONField()),
                ('scores', models.JSONField(default=dict)),
                ('wrong', models.PositiveIntegerField(default=0)),
                ('evaluation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='videos', to='evaluation.evaluation')),
                ('video', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='videos.video')),
            ],
        ),
        migrations.CreateModel(
            name='Mistake',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fault', models.CharField(choices=[('missed', 'Missed fish'), ('false', 'False box'), ('misnamed', 'Wrong species'), ('switched', 'Change of track')], max_length=10)),
                ('track', models.PositiveIntegerField()),
                ('true_taxon', models.TextField(blank=True)),
                ('given_taxon', models.TextField(blank=True)),
                ('first', models.PositiveIntegerField()),
                ('last', models.PositiveIntegerField()),
                ('frame', models.PositiveIntegerField()),
                ('boxes', models.PositiveIntegerField()),
                ('scored', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='mistakes', to='evaluation.scoredvideo')),
            ],
            options={
                'ordering': ['-boxes', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Drawing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('part', models.PositiveIntegerField()),
                ('packed', models.BinaryField()),
                ('scored', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='drawings', to='evaluation.scoredvideo')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('scored', 'part'), name='one_drawing_per_part')],
            },
        ),
    ]
