"""WordNet and thesauri, as plain relations between words."""
