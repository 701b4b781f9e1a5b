"""Works out what the class names of a data set mean, so that an exam can ask about them in English.

`names` guesses a `meaning` for each class of boxes, and `image_labels` for each label of whole images. The user
corrects the guesses in the `class_file`. The graph then stores the result twice: as new words for the lexicon
(`extension`), and as the `class_list` that `build` asks about.
"""
