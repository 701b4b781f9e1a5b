"""Turns a user's annotation files into the tables that the graph loads.

An import goes through these steps:

1. `sources` finds the annotation files in the user's paths, and has a reader from `formats` parse each.
2. It joins all that the files say about one image into a `Scene`, and finds the image's file (`image_files`).
3. `staging` takes the scenes in batches. It gives class names their meaning (`class_mapper`), makes words and boxes
   canonical (`cleaning`), and adds the phrases that follow from them (`deriving`).
4. It writes the result as the Parquet tables that `tables` describes.

`download` fetches public data sets, and `rendering` draws synthetic ones.
"""
