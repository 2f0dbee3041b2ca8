from django.conf import settings
from django.db import migrations
from django.db import models
from games.models import new_token
import django.db.models.deletion
import django.utils.timezone



class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Arcade',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.CharField(default=new_token, max_length=32, unique=True)),
                ('open', models.BooleanField(default=False)),
                ('renewed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='arcade', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('token', models.CharField(default=new_token, max_length=32, unique=True)),
                ('open', models.BooleanField(default=True)),
                ('address', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('arcade', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='events', to='games.arcade')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Player',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('nickname', models.CharField(max_length=40)),
                ('name_hidden', models.BooleanField(default=False)),
                ('arcade', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='players', to='games.arcade')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('arcade', 'user'), name='one_player_per_user'), models.UniqueConstraint(fields=('arcade', 'nickname'), name='one_player_per_nickname')],
            },
        ),
        migrations.CreateModel(
            name='Session',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('game', models.CharField(max_length=20)),
                ('score', models.IntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('arcade', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sessions', to='games.arcade')),
                ('event', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='sessions', to='games.event')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='game_sessions', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'indexes': [models.Index(fields=['arcade', 'game', '-score'], name='games_sessi_arcade__e1d3a6_idx')],
            },
        ),
    ]
