import json

import jsonschema
import yaml
from click.testing import CliRunner

from kubesimweb.cli import main
from kubesimweb.examples import all_examples
from tests.support.documents import pool


def test_the_printed_schema_accepts_every_example_and_refuses_a_typo():
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    validator = jsonschema.Draft202012Validator(schema)

    for example in all_examples():
        for document in filter(None, yaml.safe_load_all(example.text)):
            validator.validate(document)
    assert not validator.is_valid(pool(zone="a"))
