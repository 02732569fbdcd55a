name: Visual regression
on:
  push:
    branches: [main]
  pull_request:

jobs:
  scenes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install ./tools/refbank

      - name: Restore the bank
        uses: actions/cache@v5
        with:
          path: regtest-references/.refbank
          key: refbank-bank-${{ github.sha }}
          restore-keys: refbank-bank-
      - run: refbank build --embedder builtin

      - name: Capture the scenes
        run: ./scripts/capture-scenes.sh regtest-results

      - name: Restore the baseline
        uses: actions/cache/restore@v5
        with:
          path: baseline
          key: refbank-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: refbank-baseline-
      - name: Judge the captures
        run: |
          flags=(--out report --junit report/junit.xml --no-explain)
          if [ -d baseline ]; then flags+=(--baseline baseline); fi
          analyze-run regtest-results "${flags[@]}"

      - name: Make the verdicts on main the next baseline
        id: verdicts
        if: ${{ !cancelled() && github.ref == 'refs/heads/main' && hashFiles('report/vision-batch.json') }}
        run: mkdir -p baseline && cp report/vision-batch.json baseline/
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.verdicts.outcome == 'success' }}
        with:
          path: baseline
          key: refbank-baseline-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('report/vision-summary.md') }}
        run: cat report/vision-summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: visual-review
          path: report
