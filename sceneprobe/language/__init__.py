"""Everything that Sceneprobe knows about English.

- `lexicon` looks up nouns, values and predicates in the word lists of `data/`, and returns the records of `words`.
- `labels` gives a phrase its category, which is one of the 16 in `categories`.
- `classes` works out what a data set's class names mean.
- `triplets`, `captions` and `questions` read phrases from typed rows, from captions, and from answered questions.
"""
