name: Publish

# Adds the calling workflow's report to the report-history branch, and publishes the site of all of them.
on:
  workflow_call:
    inputs:
      artifact:
        description: The id of the artifact that holds the run folder
        type: string
        required: true

jobs:
  # Outside any concurrency group, since a group cancels all but the newest of the jobs that wait.
  keep:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ inputs.artifact }}
          path: output/report
      - name: Add the run to the history
        env:
          ARTIFACT: ${{ inputs.artifact }}
        run: .github/keep-history output/report "$ARTIFACT"

  # A job that is cancelled here loses nothing: the newer one builds from the whole branch.
  site:
    needs: keep
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: report-site
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      # A workflow run can deploy only one artifact of a name, and an earlier attempt's is still there.
      SITE: github-pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          ref: report-history
          path: output/history
          persist-credentials: false
      - name: Build the site
        run: ./parakeet-report site output/history --out output/site
      - uses: actions/upload-pages-artifact@v5
        with:
          name: ${{ env.SITE }}
          path: output/site
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ env.SITE }}
