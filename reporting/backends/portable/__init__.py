"""No delegate: every operator runs on ExecuTorch's own CPU kernels."""

from reporting.backends.executorch.delegate import Delegate


class Portable(Delegate):
    name, title = "portable", "ExecuTorch's portable kernels"
    shares_weights = True


BACKEND = Portable()
