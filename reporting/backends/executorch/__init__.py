"""What all ExecuTorch delegates share: lowering, stamping and running a .pte."""
