"""No delegate: every operator runs on ExecuTorch's own CPU kernels."""

from reporting.backends.executorch.delegate import Delegate


class Portable(Delegate):
    name, title = "portable", "ExecuTorch's portable kernels"
    is_plain_cpu = True
    has_integer_kernels = False
    shares_weights = True


BACKEND = Portable()
