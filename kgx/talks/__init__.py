"""Live demos: saved views, tours of them, and computing beforehand all that a talk needs."""
