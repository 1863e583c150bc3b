from typing import Any

from django.db import migrations, models


def keep_out_of_the_log(apps: Any, editor: Any) -> None:
    """PostgreSQL's replicas, archived logs and base backups have nothing of an unlogged table."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE workers_parcelpiece SET UNLOGGED")
        # Vacuuming could shrink the table to nothing while its long values' dead rows stayed.
        editor.execute("ALTER TABLE workers_parcelpiece SET (vacuum_truncate = false)")


class Migration(migrations.Migration):
    dependencies = [("workers", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="ParcelPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("parcel", models.CharField(db_index=True, max_length=32)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.RunPython(keep_out_of_the_log, migrations.RunPython.noop),
    ]
