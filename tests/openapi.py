"""Holds a server's answers to its OpenAPI description. A schema keyword that is not known here is an error."""

import re

TYPES = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "null": type(None),
}
ANNOTATIONS = {"description", "title", "default", "example", "examples", "format", "contentMediaType"}
# Each applies to values of one type, and passes all others.
BOUNDS = {
    "minimum": ("number", lambda value, limit: value >= limit),
    "maximum": ("number", lambda value, limit: value <= limit),
    "exclusiveMinimum": ("number", lambda value, limit: value > limit),
    "exclusiveMaximum": ("number", lambda value, limit: value < limit),
    "minItems": ("array", lambda value, limit: len(value) >= limit),
    "maxItems": ("array", lambda value, limit: len(value) <= limit),
    "minLength": ("string", lambda value, limit: len(value) >= limit),
    "maxLength": ("string", lambda value, limit: len(value) <= limit),
    "pattern": ("string", lambda value, pattern: re.search(pattern, value)),
    "required": ("object", lambda value, names: set(names) <= set(value)),
}


def has_type(value, name):
    return isinstance(value, TYPES[name]) and isinstance(value, bool) == (name == "boolean")


class Description:
    def __init__(self, document):
        self.document = document

    def resolve(self, reference):
        node = self.document
        for name in reference.removeprefix("#/").split("/"):
            node = node[name]
        return node

    def operation(self, method, path):
        for pattern in sorted(self.document["paths"], key=lambda pattern: pattern.count("{")):
            operations = self.document["paths"][pattern]
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path) and method.lower() in operations:
                return operations[method.lower()]
        return None

    def content(self, method, path, status):
        """What that answer may hold, by media type."""
        operation = self.operation(method, path)
        assert operation or status >= 400, f"{method} {path} is not described"
        responses = operation["responses"] if operation else {"default": {"$ref": "#/components/responses/Error"}}
        assert str(status) in responses or status >= 400, f"status {status} of {method} {path} is not described"
        response = responses.get(str(status)) or responses["default"]
        return (self.resolve(response["$ref"]) if "$ref" in response else response)["content"]

    def mistakes(self, value, schema, place="$"):
        """How `value` departs from `schema`."""
        if isinstance(schema, bool):
            return [] if schema else [f"{place} is not described"]
        found = []
        for keyword, argument in schema.items():
            parts = self.parts(value, schema, keyword, place)
            if parts is not None:
                found += [mistake for part in parts for mistake in self.mistakes(*part)]
            elif not self.holds(value, keyword, argument):
                found.append(f"{place} breaks {keyword} {argument!r:.300}: {value!r:.300}")
        return found

    def parts(self, value, schema, keyword, place):
        """The (value, schema, place) that a keyword hands on to, or None if it is a test of its own."""
        argument = schema[keyword]
        fields = value if isinstance(value, dict) else {}
        items = [(item, f"{place}[{i}]") for i, item in enumerate(value)] if isinstance(value, list) else []
        match keyword:
            case "$ref":
                return [(value, self.resolve(argument), place)]
            case "allOf":
                return [(value, one, place) for one in argument]
            case "properties":
                return [(fields[name], one, f"{place}.{name}") for name, one in argument.items() if name in fields]
            case "additionalProperties":
                others = fields.keys() - schema.get("properties", {}).keys()
                return [(fields[name], argument, f"{place}.{name}") for name in others]
            case "prefixItems":
                return [(item, one, at) for (item, at), one in zip(items, argument, strict=False)]
            case "items":
                return [(item, argument, at) for item, at in items[len(schema.get("prefixItems", [])) :]]
        return None

    def holds(self, value, keyword, argument):
        match keyword:
            case "type":
                return any(has_type(value, name) for name in ([argument] if isinstance(argument, str) else argument))
            case "const":
                return value == argument
            case "enum":
                return value in argument
            case "anyOf":
                return any(not self.mistakes(value, one) for one in argument)
            case "oneOf":
                return sum(not self.mistakes(value, one) for one in argument) == 1
        if keyword in ANNOTATIONS:
            return True
        kind, test = BOUNDS[keyword]
        return not has_type(value, kind) or test(value, argument)
