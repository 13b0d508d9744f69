"""Experiments over all users: grids of recommenders and explainers, their statistics and their reports."""
