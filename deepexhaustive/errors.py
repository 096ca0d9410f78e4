"""The one exception that this package raises on purpose."""


class Error(Exception):
    """Something that the user can mend. The message is one line and names the cause."""
