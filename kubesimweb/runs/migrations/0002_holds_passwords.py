from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        # True of the rows that exist, and of no later one.
        migrations.AddField("runinput", "holds_passwords", models.BooleanField(default=True)),
        migrations.AlterField("runinput", "holds_passwords", models.BooleanField(default=False)),
    ]
