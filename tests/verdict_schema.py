import json
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMA = Path(__file__).parents[1] / "docs" / "verdict.schema.json"


def closed(node):
    """The published schema lets readers ignore new fields. Here an undocumented one is a fault."""
    return {**node, "additionalProperties": False} if "properties" in node else node


def validate(verdict):
    Draft202012Validator(json.loads(SCHEMA.read_text(), object_hook=closed)).validate(verdict)
