"""The training study: does each paper's method show its effect on turns that people wrote?"""
