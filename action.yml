name: Parakeet report
description: Checks that a change leaves Parakeet on ExecuTorch as fast and as accurate as its base, and says what changed.
branding: {icon: activity, color: green}

inputs:
  profile:
    description: A bundled profile, or a parameter file in the repository.
    default: quick
  base:
    description: What to compare against. An ExecuTorch release or wheel, an interpreter, or a folder of ready programs.
  head:
    description: The change, in the same forms. If only one of the two is given, the other is the profile as it stands.
  params:
    description: Further parameters, one KEY=VALUE a line.
  strict:
    description: Fail when the verdict is UNDECIDED.
    default: "true"
  name:
    description: Names the artifact and the comment. Give each check of a repository its own.
    default: parakeet-report
  token:
    description: 'Posts the comment, which needs `pull-requests: write`. No other step receives it. Set it to "" for no comment.'
    default: ${{ github.token }}

outputs:
  verdict:
    description: PASS, UNDECIDED or FAIL.
    value: ${{ steps.conclude.outputs.verdict }}
  folder:
    description: The run folder.
    value: ${{ steps.prepare.outputs.folder }}
  artifact-id:
    description: The uploaded run folder, without the runner's paths and the user's recordings.
    value: ${{ steps.upload.outputs.artifact-id }}

runs:
  using: composite
  steps:
    - id: python
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/find-python"'

    - name: Install the tool
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.path }}
      run: '"$GITHUB_ACTION_PATH/scripts/set-up" pinned'

    - id: prepare
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
      run: '"$GITHUB_ACTION_PATH/.venv/bin/python" -P -m reporting.cli.action prepare'

    # A self-hosted runner keeps both caches on its own disk, outside the workspace.
    - id: models
      if: runner.environment == 'github-hosted'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.models }}
        key: parakeet-models-${{ runner.os }}-
        restore-keys: parakeet-models-${{ runner.os }}-
    - id: exports
      if: runner.environment == 'github-hosted'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.exports }}
        key: parakeet-exports-${{ inputs.name }}--
        restore-keys: parakeet-exports-${{ inputs.name }}--

    - name: Measure
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_PARAMS: ${{ inputs.params }}
        INPUT_STRICT: ${{ inputs.strict }}
        PARAKEET_REPORT_CHECKOUT: ${{ github.action_path }}  # Lets the run add the extras that its backends need.
      run: exec "$GITHUB_ACTION_PATH/.venv/bin/python" -P -m reporting.cli.action measure

    - id: conclude
      if: always() && steps.prepare.outcome == 'success'
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_STARTED: ${{ steps.prepare.outputs.started }}
      run: '"$GITHUB_ACTION_PATH/.venv/bin/python" -P -m reporting.cli.action conclude'

    - id: upload
      if: always() && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        # params.yaml has the runner's own paths. They are also in hidden files, as are the user's recordings.
        path: |
          ${{ steps.prepare.outputs.folder }}
          !${{ steps.prepare.outputs.folder }}/params.yaml
        include-hidden-files: false
        overwrite: true

    # A fork's pull request gets its comment from .github/actions/comment, in a workflow of its own.
    - name: Comment
      if: ${{ !cancelled() && inputs.token != '' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.path }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: PYTHONPATH=$GITHUB_ACTION_PATH "$PYTHON" -P -m reporting.cli.action comment

    - if: >-
        !cancelled() && steps.conclude.outputs.models != ''
        && !endsWith(steps.models.outputs.cache-matched-key, steps.conclude.outputs.models)
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.models }}
        key: parakeet-models-${{ runner.os }}-${{ steps.conclude.outputs.models }}
    - if: >-
        !cancelled() && steps.conclude.outputs.exports != ''
        && !endsWith(steps.exports.outputs.cache-matched-key, steps.conclude.outputs.exports)
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.exports }}
        key: parakeet-exports-${{ inputs.name }}--${{ steps.conclude.outputs.exports }}
