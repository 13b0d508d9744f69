"""Screenshots of the running app, and checks against earlier ones. Needs the `snapshot` extra."""
