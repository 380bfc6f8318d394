"""papermill, its kernels, and what a cell displays."""
