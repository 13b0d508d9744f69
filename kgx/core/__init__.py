"""The types that everything else works on: datasets, graphs, ranked lists and explanations."""
