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
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}
    env:
      PROFILE: ${{ inputs.profile || vars.CPU_PROFILE || 'quick' }}
      PARAKEET_REPORT_CACHE: ${{ github.workspace }}/output/cache
      HF_HOME: ${{ github.workspace }}/output/cache/huggingface
      # The CPU build of torch spares the runner's disk several GB of CUDA libraries.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Restore the model and the exports
        uses: actions/cache/restore@v4
        with:
          path: ${{ github.workspace }}/output/cache
          key: exports-cpu-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: exports-cpu-
      - name: Measure
        run: ./parakeet-report run "$PROFILE" --out output/report
      - name: Write the job summary
        if: always() && hashFiles('output/report/summary.md') != ''
        run: cat output/report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the report, with its JUnit XML
        id: upload
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: output/report
          overwrite: true
      - name: Drop exports that no run has used for a week
        if: ${{ !cancelled() }}
        run: ./parakeet-report cache --prune --older-than 7
      - name: Save the model and the exports
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        uses: actions/cache/save@v4
        with:
          path: ${{ github.workspace }}/output/cache
          key: exports-cpu-${{ github.run_id }}-${{ github.run_attempt }}

  publish:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.artifact != '' && github.ref == 'refs/heads/main' }}
    permissions:
      contents: write
      pages: write
      id-token: write
    uses: ./.github/workflows/publish.yml
