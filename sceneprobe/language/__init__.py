"""Words: the lexicon, the 16 categories, inflection, and text to phrases."""
