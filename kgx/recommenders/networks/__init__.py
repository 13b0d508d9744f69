"""The torch side of the trained recommenders. Nothing imports it until a model is really trained."""
