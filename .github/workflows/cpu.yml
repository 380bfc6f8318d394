name: CPU report

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      profile:
        description: A bundled profile, or a parameter file in the repository
        default: quick

permissions:
  contents: read

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      pull-requests: write
    outputs:
      artifact: ${{ steps.report.outputs.artifact-id }}
    env:
      PROFILE: ${{ inputs.profile || vars.CPU_PROFILE || 'quick' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 2  # A pull request is checked out as a merge, whose first parent is the base.
      - name: Export with the base commit's code
        if: github.event_name == 'pull_request'
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^
          cd "$RUNNER_TEMP/base"
          scripts/set-up pinned
          .venv/bin/python .github/export_programs.py "$PROFILE" "$GITHUB_WORKSPACE/output/base"
          rm -rf .venv
      - id: report
        uses: ./
        with:
          profile: ${{ env.PROFILE }}
          base: ${{ github.event_name == 'pull_request' && 'output/base' || '' }}

  publish:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.artifact != '' && github.ref == 'refs/heads/main' }}
    permissions:
      contents: write
      pages: write
      id-token: write
    uses: ./.github/workflows/publish.yml
    with:
      artifact: ${{ needs.report.outputs.artifact }}
