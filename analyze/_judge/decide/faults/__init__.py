"""One file for each fault that refbank can name. Naming never changes pass or fail.

A fault has a RANK, its ADVICE, and `detect(case)`, which answers with a Defect or None. The first to answer
names a dump, so one that is easily told comes before one that explains much.
"""
