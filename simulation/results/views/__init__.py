"""The shapes that a result answers in. They are plain JSON, and serve as API schemas too.

Big answers are columns: lists of one length, with a cell per item. Amounts are millicores for
CPU and whole units for the rest, with shares of a GPU as fractions. `None` means unknown.
"""
