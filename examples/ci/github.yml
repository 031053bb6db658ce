# Save as .github/workflows/evals.yml. Each run on main that passes becomes the baseline of pull requests.
name: Evals

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read
  pull-requests: write

jobs:
  evals:
    runs-on: ubuntu-latest
    env:
      # Pull requests from forks and from Dependabot get no secrets and cannot comment, so they are only validated.
      TRUSTED: ${{ !github.event.pull_request.head.repo.fork && github.actor != 'dependabot[bot]' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Fetch the baseline from main
        id: baseline
        if: github.event_name == 'pull_request' && env.TRUSTED == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch main --event push --status success --limit 1 --json databaseId --jq '.[].databaseId')
          if [[ -z $run ]]; then
            echo "::warning::main has no baseline yet, so only the goals are checked."
          else
            gh run download "$run" --name evalspec-baseline --dir "$RUNNER_TEMP"
            echo "path=$RUNNER_TEMP/baseline.jsonl" >> "$GITHUB_OUTPUT"
          fi

      - uses: evalspec/evalspec@main # pin a commit
        id: evals
        with:
          specs: evals
          run: ${{ env.TRUSTED }}
          baseline: ${{ steps.baseline.outputs.path }}
        env:
          MISTRAL_API_KEY: ${{ secrets.MISTRAL_API_KEY }}

      - name: Comment on the pull request
        if: ${{ !cancelled() && github.event_name == 'pull_request' && env.TRUSTED == 'true' && steps.evals.outputs.markdown }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ steps.evals.outputs.markdown }}
        run: gh pr comment "$NUMBER" --body-file "$REPORT" --edit-last --create-if-none

      - name: Keep the baseline
        if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: evalspec-baseline
          path: ${{ steps.evals.outputs.export }}
