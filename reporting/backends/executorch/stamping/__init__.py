"""Lowers one encoder layer, and copies the result for the others.

Lowering retraces the graph for every pass, so 24 layers take 24 times as long as one, and the layers differ only in
their weights. The template goes through the installed exporter's real passes. Each constant that comes out must then
be, byte for byte, a known encoding of one of the layer's tensors. If one is not, stamping refuses, and the export
lowers every layer instead.
"""
