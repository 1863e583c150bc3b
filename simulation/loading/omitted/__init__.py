"""What the input holds that would change a run, and that nothing here simulates.

`roles` judges a document of an unknown kind, and `records` leaves an Omitted in its place, which
is saved and exported like any object. `reporting` decides, with the whole input in view, what is
missing from the run.
"""
