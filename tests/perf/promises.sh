# Checks that are shell functions, named after what they promise. Source it after commands.sh.
# shellcheck shell=sh disable=SC2154

# shows stdout|stderr EXTENDED_REGEX
shows() { grep -q -E -e "$2" "$work/$1" || fail "$1 lacks /$2/"; }

is_empty() { [ ! -s "$work/$1" ] || fail "$1 is not empty"; }

# holds VALUE OPERATOR VALUE, as test(1) has them.
holds() { test "$@" || fail "expected $*"; }

# A wrapper for keep_promises.
in_own_folder() {
  mkdir "$work/$1" && cd "$work/$1" && "$1"
}

# keep_promises WRAPPER PROMISE...: runs `WRAPPER PROMISE` for each, in a subshell.
keep_promises() {
  wrapper=$1
  shift
  passed=0
  failed=0
  for promise; do
    if ("$wrapper" "$promise") >"$work/report" 2>&1; then
      passed=$((passed + 1))
    else
      failed=$((failed + 1))
      echo "FAILED: $0 $build $promise"
      cat "$work/report"
    fi
  done
  echo "$passed passed, $failed failed"
  [ $failed -eq 0 ]
}
