"""The part of an extension module that is written in Python.

The files run in one scope, in the order device, leaves, values, module. The compiler drops their
relative imports, which are there for readers and checkers, and must each fit on a line.
"""
