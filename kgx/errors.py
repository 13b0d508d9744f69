"""The errors that reach people."""


class KgxError(Exception):
    """Something the user can put right. The message says what, and is shown without a traceback."""


class Cancelled(Exception):
    """Raised inside long work once nobody waits for it."""
