#!/bin/sh
# Usage: tests/model/soak_test.sh BUILD_FOLDER
# What `ninja soak` reports, of games that pass and of games that fail. Run it from the root.
set -eu

tests=$(realpath "${1:?usage: tests/model/soak_test.sh BUILD_FOLDER}")/unit-tests
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck source=tests/build/expect.sh
. tests/build/expect.sh
export ARTHEAP_SOAK_SECONDS=0 ARTHEAP_TEST_SEED=5

# A build that lists the real games, and runs the command in $GAME for whichever is asked for.
mkdir "$work/checked"
cat >"$work/checked/unit-tests" <<END
#!/bin/sh
[ "\$1" != --list ] || exec '$tests' --list
exec sh -c "\$GAME"
END
chmod +x "$work/checked/unit-tests"

promise='a failure, or a hang, is counted and can be replayed'
expect 1 env GAME='echo lost an object; exit 1' scripts/soak "$work/checked"
said 'lost an object'
said 'Replay: ARTHEAP_TEST_SEED=5 '
said "$work/checked/unit-tests --filter shared_graph/"
said '1 games, 0 operations, 0 cycles, 0 audits, 0 delays, 1 failures'

promise='a duration must be a number'
expect 2 env ARTHEAP_SOAK_SECONDS=1h scripts/soak "$work/checked"
said "'1h'"

promise='a scale must leave something to play'
expect 2 env ARTHEAP_TEST_SCALE=0 scripts/soak "$work/checked"
said "'0'"

promise='the totals are those of the games'
if "$tests" --filter 'object_header/*' >"$work/output" 2>&1; then # which some kernels cannot start
  expect 0 env GAME="'$tests' --filter '*/matches_the_model_under_NoGC'" scripts/soak "$work/checked"
  said ' operations, 0 cycles, 5 audits, '
  did_not_say ' 0 operations'
  said ' 0 failures'
  promise='a game refuses such a scale too'
  for scale in 0 0.5; do
    expect 1 env ARTHEAP_TEST_SCALE=$scale "$tests" --filter '*/matches_the_model_under_NoGC'
    said ARTHEAP_TEST_SCALE
  done
fi
