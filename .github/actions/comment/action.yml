name: Parakeet report comment
description: On `workflow_run`, posts the result of a fork's pull request. It reads one text file of the artifact, and runs none of it.

inputs:
  name:
    description: The `name` that the check was given.
    default: parakeet-report
  token:
    description: "It needs `actions: read` and `pull-requests: write`."
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../find-python"'

    # A job that stopped early has no artifact, and the comment then says that it failed.
    - uses: actions/download-artifact@v8
      continue-on-error: true
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/parakeet-report/runs/${{ inputs.name }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Comment
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.path }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: PYTHONPATH=$GITHUB_ACTION_PATH/../../.. "$PYTHON" -P -m reporting.cli.action comment
