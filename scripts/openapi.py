"""Print the OpenAPI description of the HTTP API, from a descriptor set with its comments."""

import json
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

# As protobuf's JSON mapping writes them. It reads numbers in either form.
SCALARS = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    Field.TYPE_DOUBLE: {"oneOf": [{"type": "number"}, {"enum": ["Infinity"]}]},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_UINT32: {"type": "integer", "minimum": 0},
    Field.TYPE_UINT64: {"type": ["string", "integer"], "format": "uint64"},
}
# Field numbers in descriptor.proto, by which comments are found.
MESSAGES, ENUMS, SERVICES, MEMBERS = 4, 5, 6, 2

(file,) = FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
comments = {tuple(place.path): place.leading_comments for place in file.source_code_info.location}


def about(*path):
    return {"description": " ".join(comments[path].split())}


def reference(name):
    return {"$ref": f"#/components/schemas/{name.rpartition('.')[2]}"}


def body(name):
    return {"content": {"application/json": {"schema": reference(name)}}}


def schema(field, message):
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return {"type": "object", "additionalProperties": schema(entry.field[1], entry)}
    one = reference(field.type_name) if field.type_name else SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


schemas = {
    "ConnectError": {
        "type": "object",
        "description": "A gRPC status in lower case, such as not_found, with its cause and remedy.",
        "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
    },
    "Value": {"description": "Any JSON value."},
}
for index, enum in enumerate(file.enum_type):
    values = [
        f"{v.name}: {about(ENUMS, index, MEMBERS, n)['description']}"
        for n, v in enumerate(enum.value)
    ]
    schemas[enum.name] = {"enum": [v.name for v in enum.value], "description": " ".join(values)}
for index, message in enumerate(file.message_type):
    properties = {
        field.json_name: schema(field, message) | about(MESSAGES, index, MEMBERS, number)
        for number, field in enumerate(message.field)
    }
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    schemas[message.name] = about(MESSAGES, index) | shape

(service,) = file.service
paths = {
    f"/{file.package}.{service.name}/{method.name}": {
        "post": about(SERVICES, 0, MEMBERS, number)
        | {
            "operationId": method.name,
            "requestBody": {"required": True} | body(method.input_type),
            "responses": {
                "200": {"description": "Done."} | body(method.output_type),
                "default": {"description": "Refused, or failed."} | body("ConnectError"),
            },
        }
    }
    for number, method in enumerate(service.method)
    if not method.client_streaming
}
description = {
    "openapi": "3.1.0",
    "info": {"title": "intentd", "version": file.package} | about(SERVICES, 0),
    "security": [{}, {"key": []}],
    "paths": paths,
    "components": {
        "schemas": schemas,
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    },
}
print(json.dumps(description, indent=1))
