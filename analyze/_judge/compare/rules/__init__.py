"""One file for each way of accounting for a pixel. A pixel that no rule claims is wrong.

A rule has a RANK, and one or both of these. Each gets the pixels that are still open, and yields Claims.

    of_setting(terms, open)   once for each playing; a dump inherits the result wherever it equals the setting
    of_dump(moment, open)     for each dump
"""
