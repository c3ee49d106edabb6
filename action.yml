name: spectra
description: Fails a pull request that changes behaviour without a test, and names the line
branding:
  icon: activity
  color: purple

inputs:
  args:
    description: More flags for `cargo spectra diff`, as a shell would take them
    default: --workspace
  base:
    description: The revision to compare with. By default it is that of the pull request, the merge queue or the push
    default: ''
  explore:
    description: How long to search for inputs that the tests lack, or `false`
    default: 60s
  report-only:
    description: Report, and never fail the job
    default: 'false'
  partition:
    description: Run only this share of the tests, as in `1/4`, and leave the verdict to a job with `merge`
    default: ''
  merge:
    description: Run nothing, and report on the shares of this workflow's other jobs
    default: 'false'
  comment:
    description: Keep one comment on the pull request up to date
    default: 'true'
  name:
    description: Tells this check's comment, cache and artifacts from those of another in the same workflow
    default: spectra
  working-directory:
    description: The folder of the workspace
    default: .
  token:
    description: The token that writes the comment. It is not in the tests' environment
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install spectra
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      run: '"$GITHUB_ACTION_PATH/action/install" "$RELEASES" "$RUNNER_TEMP/spectra/bin"; echo "$RUNNER_TEMP/spectra/bin" >> "$GITHUB_PATH"'

    - name: Name the builds
      id: builds
      if: inputs.merge != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: echo "key=$( (rustc -vV; cargo spectra --version) | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - name: Restore the builds
      id: restored
      if: inputs.merge != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/spectra/cache
        key: ${{ inputs.name }}-${{ steps.builds.outputs.key }}-${{ hashFiles('**/Cargo.lock') }}
        restore-keys: ${{ inputs.name }}-${{ steps.builds.outputs.key }}-

    - name: Compare the versions
      id: compared
      if: inputs.merge != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        EXPLORE: ${{ inputs.explore }}
        PARTITION: ${{ inputs.partition }}
      run: '"$GITHUB_ACTION_PATH/action/compare" "$RUNNER_TEMP/spectra" || echo "The versions could not be compared."'

    - name: Keep the builds
      if: inputs.merge != 'true' && steps.restored.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/spectra/cache
        key: ${{ steps.restored.outputs.cache-primary-key }}

    - name: Upload the result and its page
      if: inputs.merge != 'true'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-share-${{ steps.compared.outputs.share }}
        path: ${{ runner.temp }}/spectra/result
        overwrite: true
        if-no-files-found: ignore

    - name: Download the shares
      if: inputs.merge == 'true'
      uses: actions/download-artifact@v4
      with:
        pattern: ${{ inputs.name }}-share-*
        path: ${{ runner.temp }}/spectra/result

    - name: Give the verdict
      if: inputs.partition == ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NAME: ${{ inputs.name }}
        NO_COMMENT: ${{ inputs.comment != 'true' && '--no-comment' || '' }}
        REPORT_ONLY: ${{ inputs.report-only == 'true' && '--report-only' || '' }}
      run: cargo spectra github publish --shares "$RUNNER_TEMP/spectra/result" --name "$NAME" $NO_COMMENT $REPORT_ONLY || [ -n "$REPORT_ONLY" ]
