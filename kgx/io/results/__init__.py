"""Reading other programs' lists and explanations."""
