"""The metadata by which a result's field says how it stands in the JSON."""

HIDDEN = {"json": False}
"""`field(metadata=HIDDEN)` keeps a field out of the JSON."""

IF_SET = {"json": "if set"}
"""A field whose key is left out while it is `None`."""

INLINE = {"json": "inline"}
"""A field whose own keys stand among its owner's."""


def projected(keys: str, /, **paths: str) -> dict[str, dict[str, str]]:
    """Return the metadata of a field whose object, or each of whose objects, has only these `keys`.

    A key holds the attribute of its name, or the one at its path, such as `rate.value`.
    """
    return {"keys": {key: paths.get(key, key) for key in keys.split()}}
