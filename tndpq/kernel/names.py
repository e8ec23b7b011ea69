"""The names of variables that the program adds to the user's."""


class Internal(str):
    """The name of a selection, a switch or a hidden column. No text that a user writes equals it."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is Internal and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other
