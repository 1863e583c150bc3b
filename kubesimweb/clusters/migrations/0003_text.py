import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0002_redacted"),
    ]

    operations = [
        migrations.CreateModel(
            name="ClusterText",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="clusters.cluster",
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
    ]
