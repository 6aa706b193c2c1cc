"""Errors that are shown to the user as they are, with no traceback."""


class HallmarkError(Exception):
    """Says what happened, where, and what to do next. Trying again will not help."""


class PassingError(HallmarkError):
    """A fault that may clear by itself, so a scheduler should retry."""


class NotConfiguredError(HallmarkError):
    """The source has neither input nor the settings to fetch any, so it is skipped."""


class FileError(HallmarkError):
    """A whole input file is unusable. Readers give the cause, and the loader adds the name."""
