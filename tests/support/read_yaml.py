"""For the dashboard's tests: reads a JSON list of texts, and prints the documents of each."""

import json
import sys

from simulation import InvalidInput, Limits
from simulation.loading.formats.positions import Text
from simulation.loading.formats.yaml_text import YamlReader


def exact(value):
    if isinstance(value, dict):
        return {key: exact(each) for key, each in value.items()}
    if isinstance(value, list):
        return [exact(each) for each in value]
    return {"$bigint": str(value)} if isinstance(value, int) and abs(value) >= 2**53 else value


def read(text):
    try:
        return exact(YamlReader(Limits()).values(Text("", text.encode())))
    except InvalidInput as error:
        return str(error)


if __name__ == "__main__":
    print(json.dumps([read(text) for text in json.load(sys.stdin.buffer)]))
