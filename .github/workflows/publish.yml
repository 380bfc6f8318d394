name: Publish

# Adds the calling workflow's report to the report-history branch, and publishes the site of all of them.
on:
  workflow_call:

jobs:
  site:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: report-site
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: report
          path: output/report
      - name: Add the run to the history
        run: .github/keep-history output/report output/history "$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
      - name: Build the site
        run: ./parakeet-report site output/history --out output/site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: output/site
      - id: deploy
        uses: actions/deploy-pages@v4
