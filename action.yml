name: cuechart vet
description: Checks the values of every Helm release in a repository, and annotates the lines with mistakes
inputs:
  paths:
    description: Folders or changed files, one on each line
    default: .
  strict:
    description: Whether to fail also on warnings, unchecked objects and what cannot be resolved
    default: "false"
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/cuechart
        key: cuechart-${{ runner.os }}-${{ runner.arch }}-${{ github.action_ref || github.sha }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/cuechart"
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        STRICT: ${{ inputs.strict }}
      run: |
        words=(vet --recursive --output github)
        if [ "$STRICT" = true ]; then words+=(--strict); fi
        words+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then words+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/cuechart/bin/cuechart" "${words[@]}"
