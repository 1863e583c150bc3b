from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AlterField("study", "kind", models.CharField(max_length=30)),
        migrations.RenameField("studytrial", "reading", "measurement"),
    ]
