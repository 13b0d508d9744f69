"""Reading and writing datasets and result files, in the layouts that the field uses."""
