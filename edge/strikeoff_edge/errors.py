"""The error that users see."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the file, the cause, the next step."""
