"""Opens annotation files of any format: archives, text encodings, JSON, XML and tables."""
