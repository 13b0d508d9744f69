"""Explanations as sentences, with the names and plurals that they need."""
