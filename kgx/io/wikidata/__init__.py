"""A graph and a class hierarchy from Wikidata, for a list of IMDb or Wikidata ids."""
