"""Reading tables as people really have them. Whatever is guessed or left out gets a note.

`source` gets the bytes; `formats`, `delimited` and `arff` cut them into cells; `heading` finds
where the table starts, and `grid` which rows belong to it; `cells` types its columns; and `roles`
judges what each is for. `reader` puts these together, in one way for `fit` and in another for
`predict`.
"""
