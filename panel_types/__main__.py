"""Writes what TypeScript cannot see for itself: the panels' requests, as a JSON schema, and their modules."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, create_model
from pydantic.json_schema import GenerateJsonSchema

import panels

GENERATED = Path(__file__).parent / "generated"


class SchemaForTypeScript(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # each title would become a type of its own

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        """In the older spelling, the only one that json-schema-to-typescript reads."""
        written = super().tuple_schema(schema)
        return {"items" if key == "prefixItems" else key: value for key, value in written.items()}


def request_model(name: str, method: Callable[..., Any]) -> type[BaseModel]:
    signature = inspect.signature(method, eval_str=True)
    _panel, _ctx, *parameters = signature.parameters.values()
    fields: dict[str, Any] = {
        one.name: (one.annotation, ... if one.default is one.empty else one.default) for one in parameters
    }
    arguments = create_model(f"{name}_arguments", **fields)
    return create_model(name, arguments=(arguments, ...), value=(signature.return_annotation, ...))


def panel_model(panel: type) -> type[BaseModel]:
    requests: dict[str, Any] = {
        name: (request_model(f"{panel.__name__}_{name}", method), ...)
        for name, method in inspect.getmembers(panel, lambda member: hasattr(member, "is_request"))
    }
    return create_model(panel.__name__, **requests)


def main() -> None:
    GENERATED.mkdir(exist_ok=True)
    by_name: dict[str, Any] = {one.settings["name"]: (panel_model(one), ...) for one in panels.REGISTERED}
    schema = create_model("Panels", **by_name).model_json_schema(schema_generator=SchemaForTypeScript)
    (GENERATED / "panels.json").write_text(json.dumps(schema))
    files = sorted(path.name for path in Path(panels.__file__).parent.glob("*.js") if path.name != "index.js")
    modules = "".join(f'  "{file}": typeof import("../../panels/{file}");\n' for file in files)
    (GENERATED / "modules.d.ts").write_text(f"export interface Modules {{\n{modules}}}\n")


main()
