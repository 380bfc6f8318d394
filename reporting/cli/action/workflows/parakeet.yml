name: Parakeet

on:
  pull_request:
  push:
    branches: [main]  # Pull requests share the caches that this run saves.

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/REPOSITORY@REF
        with:
          profile: quick
          # To gate a change, name both sides. Each is an ExecuTorch release or wheel, an interpreter, or a folder of
          # ready programs, which earlier steps of this job can make.
          # base: 1.4.1
          # head: .venv/bin/python
