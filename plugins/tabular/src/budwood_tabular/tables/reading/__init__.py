"""Reading tables as people really have them. Whatever is guessed or left out gets a note.

`source` gets the bytes, `formats` and `delimited` cut them into cells, `grid` finds the table
among those, `cells` types its columns, and `roles` judges what each column is for.
"""
