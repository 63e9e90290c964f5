#!/bin/sh
# Usage: tests/perf/shapes_test.sh BUILD_FOLDER
# artgc shapes prints a row for each shape and collector, and reports failures and wrong usage.
set -eu
unset ARTHEAP_OPTIONS
. tests/support/commands.sh
artgc=${1:?usage: tests/perf/shapes_test.sh BUILD_FOLDER}/artgc

expect 0 "$artgc" shapes list one-key CC CMS --size 20000
rows=$(grep -cE '^\| (list|one-key) +\| +20,000 \|.* x[0-9.]+ ' "$work/stdout" || true)
[ "$rows" -eq 4 ] || fail "$rows rows"

expect 1 "$artgc" shapes list --size 200000 -Xmx2m
grep -q '^| list .*FAILED at 200,000' "$work/stdout" || fail 'no row for the failure'
grep -q 'Failed to allocate' "$work/stderr" || fail 'no reason for the failure'

expect 2 "$artgc" shapes square
expect 2 "$artgc" shapes -Xgc:CMS
expect 2 "$artgc" shapes frames --size 5000000
