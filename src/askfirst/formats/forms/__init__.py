"""One module for each form in which other programs keep conversations.

`dialects` lists the forms of single messages and tools, which the library takes too. `gather` lists the forms of files.
"""
