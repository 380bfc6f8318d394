name: GPU report

# Not on pull requests: a self-hosted runner must not run a stranger's code.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      profile:
        description: A bundled profile, such as gpu, cuda or vulkan-gpu, or a parameter file in the repository
        default: gpu

permissions:
  contents: read

jobs:
  report:
    if: vars.GPU_RUNNER != '' || github.event_name == 'workflow_dispatch'
    # A runner takes one job at a time, so runs wait their turn for the GPU.
    runs-on: ${{ vars.GPU_RUNNER || 'gpu' }}
    timeout-minutes: 180
    outputs:
      artifact: ${{ steps.report.outputs.artifact-id }}
    env:
      PARAKEET_REPORT_VULKAN_PYTHON: ${{ vars.VULKAN_PYTHON }}
      PARAKEET_REPORT_VULKAN_LIBRARY: ${{ vars.VULKAN_LIBRARY }}
      PARAKEET_REPORT_VULKAN_RUNNER: ${{ vars.VULKAN_RUNNER }}
      PARAKEET_REPORT_VULKAN_HELPER: ${{ vars.VULKAN_HELPER }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: report
        uses: ./
        with:
          profile: ${{ inputs.profile || vars.GPU_PROFILE || 'gpu' }}
          params: device=hardware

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
