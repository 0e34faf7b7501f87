"""Each reader, given sound input with a few faults, reads it or says why not. Go on longer with

pytest tests/fuzz --hypothesis-profile long
"""
