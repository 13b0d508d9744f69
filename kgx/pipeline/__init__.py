"""From a run's specification to its results: components, stages, and the means of running them."""
