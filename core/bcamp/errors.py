"""The one exception that stands for a user's mistake."""


class UserError(Exception):
    """Bad input or a missing prerequisite. The message is one line that names the cause and the cure."""
