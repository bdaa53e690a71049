name: stepdrill
description: Find the failure paths in your workflows that do not work
branding: {icon: alert-triangle, color: red}

inputs:
  paths:
    description: Repositories, folders of workflows or files, one on each line. The default is the checkout
    default: ""
  strict:
    description: Whether warnings fail the step too (true or false)
    default: "false"
  notes:
    description: Whether notes are shown too (true or false)
    default: "false"
  shard:
    description: K/N, to check only the Kth of N parts of the files
    default: ""

runs:
  using: composite
  steps:
    # hashFiles() cannot see outside the workspace, and the action is not in it.
    - name: Name the build
      id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs src stubs workflows-under-test -type f -print0 |
          LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=stepdrill-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-${hash%% *}" >> "$GITHUB_OUTPUT"

    - name: Restore the build
      id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/stepdrill/bin
        key: ${{ steps.build.outputs.key }}

    - name: Build stepdrill
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        # The job's own toolchain and flags are meant for its own code.
        cd "$GITHUB_ACTION_PATH"
        unset RUSTUP_TOOLCHAIN RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
        needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        present=$(rustc --version)
        if ! printf 'rustc %s\n%s\n' "$needed" "$present" | sort --check=quiet --version-sort; then
          rustup toolchain install "$needed" --profile minimal --no-self-update
          export RUSTUP_TOOLCHAIN=$needed
        fi
        cargo install --locked --force --path . --root "$RUNNER_TEMP/stepdrill" \
          --target-dir "$RUNNER_TEMP/stepdrill/target"

    # Saved now, since a job that goes red would save nothing at its end.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/stepdrill/bin
        key: ${{ steps.build.outputs.key }}

    - name: Check the workflows
      id: check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        STRICT: ${{ inputs.strict }}
        NOTES: ${{ inputs.notes }}
        SHARD: ${{ inputs.shard }}
      run: |
        arguments=(--format github --undrilled)
        switch() {
          case ${2,,} in
            true) arguments+=("--$1") ;;
            false | '') ;;
            *) echo "::error::The input $1 takes true or false"; exit 2 ;;
          esac
        }
        switch strict "$STRICT"
        switch notes "$NOTES"
        if [ -n "$SHARD" ]; then arguments+=("--shard=$SHARD"); fi
        arguments+=(--)
        while read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        PATH=$RUNNER_TEMP/stepdrill/bin:$PATH
        stepdrill check "${arguments[@]}"
