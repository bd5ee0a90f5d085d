"""The error for anything that a user can put right."""


class InputError(ValueError):
    """Bad data, options or model file. The message is one line that names the cause; the commands print it as it is."""
