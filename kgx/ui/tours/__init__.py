"""The Tours page, and presentation mode."""
