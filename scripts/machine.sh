# What the tests may expect of this machine. Source it from the root.
# shellcheck shell=sh disable=SC2034

# Multiplies the time limits, which only a hang should reach. An ARM64 machine may be a small board.
case $(uname -m) in
  aarch64) SLOWNESS=12 ;;
  *) SLOWNESS=1 ;;
esac

has_memory_mib() { [ $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) / 1048576)) -ge "$1" ]; }

# jobs_within MOST MIB: how many jobs of that size fit in memory at once, and at least one.
jobs_within() {
  jobs=$1
  while [ "$jobs" -gt 1 ] && ! has_memory_mib $((jobs * $2)); do jobs=$((jobs - 1)); done
  echo "$jobs"
}

# leave_out WHAT: says so now, or at the end of `ninja test`.
leave_out() {
  if [ -n "${TESTS_LEFT_OUT-}" ]; then echo "$1" >>"$TESTS_LEFT_OUT"; else echo "Left out: $1"; fi
}
