from annotator.projects.models import new_token
from django.conf import settings
from django.db import migrations
from django.db import models
import django.db.models.deletion



class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('best', '0001_initial'),
        ('jobs', '0001_initial'),
        ('projects', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Challenge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(choices=[('fish', 'Fish'), ('plants', 'Plants'), ('birds', 'Birds')], max_length=10)),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True, max_length=20000)),
                ('deadline', models.DateTimeField()),
                ('run_limit', models.PositiveSmallIntegerField()),
                ('species', models.JSONField(default=dict)),
                ('trained_only', models.BooleanField(default=False)),
                ('scored_species', models.JSONField(null=True)),
                ('token', models.CharField(default=new_token, max_length=64, unique=True)),
                ('published', models.BooleanField(default=False)),
                ('training', models.FileField(blank=True, upload_to='')),
                ('test', models.FileField(blank=True, upload_to='')),
                ('sizes', models.JSONField(default=dict)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='challenges', to='projects.project')),
                ('release', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='challenges', to='best.release')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('path', models.TextField()),
                ('group', models.PositiveIntegerField()),
                ('in_test', models.BooleanField()),
                ('species', models.JSONField(default=list)),
                ('challenge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='challenges.challenge')),
                ('released', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='best.releasedvideo')),
            ],
            options={
                'ordering': ['path'],
            },
        ),
        migrations.CreateModel(
            name='Participant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('barred', models.BooleanField(default=False)),
                ('challenge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='participants', to='challenges.challenge')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='participations', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('files', models.JSONField(default=list)),
                ('attempt', models.PositiveSmallIntegerField(null=True)),
                ('faults', models.JSONField(default=list)),
                ('notes', models.JSONField(default=list)),
                ('score', models.FloatField(null=True)),
                ('figures', models.JSONField(default=dict)),
                ('by_species', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('participant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='challenges.participant')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='TruthTable',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queries', models.JSONField()),
                ('challenge', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='table', to='challenges.challenge')),
            ],
        ),
        migrations.AddConstraint(
            model_name='participant',
            constraint=models.UniqueConstraint(fields=('challenge', 'user'), name='one_participant_per_user'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(fields=('participant', 'attempt'), name='one_run_per_attempt'),
        ),
    ]
