"""Datasets: reading files, and the arrays that everything else works on."""
