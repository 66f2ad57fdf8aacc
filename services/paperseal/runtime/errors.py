"""The one kind of error whose text is meant for a person."""


class UserError(Exception):
    """Its message names the cause and the remedy. The command line prints it with no traceback."""
