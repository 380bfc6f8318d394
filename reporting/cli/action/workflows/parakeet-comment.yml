name: Parakeet comment

# A fork's pull request is measured without the right to comment. This posts its result, and runs none of its code.
on:
  workflow_run:
    workflows: [Parakeet]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.head_repository.full_name != github.repository
      && contains(fromJSON('["success", "failure", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/REPOSITORY/.github/actions/comment@REF
