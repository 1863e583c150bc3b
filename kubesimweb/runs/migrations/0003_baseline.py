from django.db import migrations

from kubesimweb.common.database import DocumentField


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_holds_passwords")]

    operations = [migrations.AddField("run", "baseline", DocumentField(null=True))]
