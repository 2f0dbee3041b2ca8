"""Runs somebody else's detector from an ONNX file. See docs/use/onnx.md.

`session` starts a process of its own for the file, in which `runtime` checks and runs it. `exporters` knows
how each exporter's network is fed and read, and `detector` searches footage with it.
"""
