name: evalspec
description: Validate and run evalspec specs, with annotations, a job summary and a comparison with a baseline.

inputs:
  specs:
    description: Specs, or folders to search for them, one on each line.
    default: .
  run:
    description: With false, the specs are only validated, which needs no key.
    default: "true"
  baseline:
    description: An exported run. A regression against it fails the step, and so does a missing file.
    default: ""
  args:
    description: More arguments for `evalspec run`, one on each line, such as --limit=50.
    default: ""

outputs:
  exit-code:
    description: evalspec's exit code, which is also the step's.
    value: ${{ steps.evaluate.outputs.exit-code }}
  markdown:
    description: The path of the report, sized for a pull request comment.
    value: ${{ steps.evaluate.outputs.markdown }}
  junit:
    description: The path of the report as JUnit XML.
    value: ${{ steps.evaluate.outputs.junit }}
  export:
    description: The path of the exported runs, a later job's baseline. Empty unless the runs are complete.
    value: ${{ steps.evaluate.outputs.export }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build evalspec
      shell: bash
      run: |
        CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/evalspec-bin/" ./cmd/evalspec
        echo "$RUNNER_TEMP/evalspec-bin" >> "$GITHUB_PATH"

    - name: Evaluate
      id: evaluate
      shell: bash
      env:
        EVALSPEC_ACTION_SPECS: ${{ inputs.specs }}
        EVALSPEC_ACTION_RUN: ${{ inputs.run }}
        EVALSPEC_ACTION_BASELINE: ${{ inputs.baseline }}
        EVALSPEC_ACTION_ARGS: ${{ inputs.args }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/evalspec.XXXXXX")
        reports=(--format github --report text=- --report "markdown=$out/report.md" --report "junit=$out/junit.xml")
        specs=() flags=("${reports[@]}") code=0
        while read -r line; do [[ -z $line ]] || specs+=("$line"); done <<< "$EVALSPEC_ACTION_SPECS"
        while read -r line; do [[ -z $line ]] || flags+=("$line"); done <<< "$EVALSPEC_ACTION_ARGS"
        [[ -z $EVALSPEC_ACTION_BASELINE ]] || flags+=("--baseline=$EVALSPEC_ACTION_BASELINE")

        if [[ $EVALSPEC_ACTION_RUN != true && $EVALSPEC_ACTION_RUN != false ]]; then
          echo "::error::The input run must be true or false."
          code=2
        else
          # With an empty environment, so that no secret reaches it.
          env -i PATH="$PATH" TMPDIR="$out" TEMP="$out" evalspec validate "${reports[@]}" -- "${specs[@]}" || code=$?
        fi
        if [[ $code == 0 && $EVALSPEC_ACTION_RUN == true ]]; then
          evalspec run "${flags[@]}" -- "${specs[@]}" || code=$?
          if (( code < 2 )); then
            if evalspec export latest > "$out/baseline.jsonl"; then echo "export=$out/baseline.jsonl" >> "$GITHUB_OUTPUT"; else code=$?; fi
          fi
        fi

        if [[ -s $out/report.md ]]; then
          cat "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
          printf '%s\n' "markdown=$out/report.md" "junit=$out/junit.xml" >> "$GITHUB_OUTPUT"
        fi
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        exit "$code"
