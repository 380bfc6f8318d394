name: GPU report

# Not on pull requests: a self-hosted runner must not run a stranger's code.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      profile:
        description: A bundled profile, or a parameter file in the repository
        default: vulkan-gpu

permissions:
  contents: read

jobs:
  report:
    if: vars.GPU_RUNNER != '' || github.event_name == 'workflow_dispatch'
    runs-on: ${{ vars.GPU_RUNNER || 'gpu' }}
    timeout-minutes: 180
    concurrency: gpu-report
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}
    env:
      PROFILE: ${{ inputs.profile || vars.GPU_PROFILE || 'vulkan-gpu' }}
      PARAKEET_REPORT_CACHE: ${{ github.workspace }}/output/cache
      HF_HOME: ${{ github.workspace }}/output/cache/huggingface
      PARAKEET_REPORT_VULKAN_PYTHON: ${{ vars.VULKAN_PYTHON }}
      PARAKEET_REPORT_VULKAN_LIBRARY: ${{ vars.VULKAN_LIBRARY }}
      PARAKEET_REPORT_VULKAN_RUNNER: ${{ vars.VULKAN_RUNNER }}
      PARAKEET_REPORT_VULKAN_HELPER: ${{ vars.VULKAN_HELPER }}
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
          key: exports-gpu-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: exports-gpu-
      - name: Measure
        run: ./parakeet-report run "$PROFILE" -p device=hardware --out output/report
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
          key: exports-gpu-${{ github.run_id }}-${{ github.run_attempt }}

  publish:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.artifact != '' && github.ref == 'refs/heads/main' }}
    permissions:
      contents: write
      pages: write
      id-token: write
    uses: ./.github/workflows/publish.yml
