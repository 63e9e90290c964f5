# Running a command as a user does, for shell tests. Source it from the root.
# shellcheck shell=sh

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT

# Ends the check with a message, and the start of the last command's output.
fail() {
  echo "$1"
  sed 's/^/  stdout: /; 20q' "$work/stdout"
  sed 's/^/  stderr: /; 20q' "$work/stderr"
  exit 1
}

# expect STATUS COMMAND...
expect() {
  expected=$1
  shift
  status=0
  "$@" >"$work/stdout" 2>"$work/stderr" || status=$?
  [ $status -eq "$expected" ] || fail "'$*' ended with $status, not $expected"
}
