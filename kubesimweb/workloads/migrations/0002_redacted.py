from django.db import migrations

import kubesimweb.common.database


class Migration(migrations.Migration):
    dependencies = [
        ("workloads", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="workload",
            name="redacted",
            field=kubesimweb.common.database.DocumentField(default=list, editable=False),
        ),
    ]
