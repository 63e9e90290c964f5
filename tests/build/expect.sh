# Assertions for the tests beside this file, which set `work` to a folder and `promise` to a name.
# shellcheck shell=sh disable=SC2154

fail() {
  echo "$promise: $1" >&2
  cat "$work/output" >&2
  exit 1
}

# expect STATUS COMMAND...
expect() {
  expected=$1
  shift
  status=0
  "$@" >"$work/output" 2>&1 || status=$?
  [ $status -eq "$expected" ] || fail "'$*' ended with $status, not $expected"
}

said() { grep -q -F -e "$1" "$work/output" || fail "the output lacks '$1'"; }

did_not_say() { ! grep -q -F -e "$1" "$work/output" || fail "the output has '$1'"; }
