"""Reading and importing data: words, copies, masks, and their speed."""
