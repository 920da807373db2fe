"""The product file's JSON Schema, with which editors complete and check it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from medallion_lab.contract.spec import ProductSpec

SCHEMA_FILE = "product.schema.json"


class _AsWritten(GenerateJsonSchema):
    """An editor types bare scalars by their looks, whereas the loader reads each as its key needs."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A parsed default, such as 0.1 for 10%, is not one that could be written."""
        plain = isinstance(schema.get("default"), str | int)
        return super().default_schema(schema) if plain else self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text() -> str:
    schema = ProductSpec.model_json_schema(schema_generator=_AsWritten)
    return json.dumps({"$schema": _AsWritten.schema_dialect, **schema, "title": "product.yaml"}, indent=2) + "\n"
