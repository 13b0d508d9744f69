"""Accuracy, explanation quality and paired statistics."""
