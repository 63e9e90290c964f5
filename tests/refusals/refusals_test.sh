#!/bin/sh
# Usage: tests/refusals/refusals_test.sh BUILD_FOLDER
# Whichever call the host refuses, under whichever collector: a clear error or a slower cycle.
set -eu
unset ARTHEAP_OPTIONS
. tests/support/commands.sh

build=$(cd "${1:?usage: tests/refusals/refusals_test.sh BUILD_FOLDER}" && pwd)
cd "$work"

# The library takes memory in no way that host.c does not see.
expect 0 nm -u "$build/libartheap.a"
! grep -E -w '(v?as|_+v?as)printf(_chk)?|strndup|getline|getdelim|open_memstream|(posix_)?memalign|valloc|mremap|mmap64' \
  stdout || fail 'tests/refusals/host.c must wrap that too'

sweep() {
  expect 0 "$build/refusals" "-Xmx8m -Xms256k -XX:BackgroundDelayMs=0 $1"
  echo "$1: $(awk '/trials met/ { trials += $2 } END { print trials }' stderr) trials"
}

files='-XX:GcResultFile=result -XX:GcTraceFile=trace'
sweep "-Xgc:CC -XX:GcThreads=2 $files"
sweep "-Xgc:CMS -XX:GcThreads=1 $files"
sweep '-Xgc:MS -XX:ParallelGCThreads=2'
sweep '-Xgc:SS -XX:GcThreads=0'
sweep '-Xgc:Dalvik -XX:GcThreads=1'
sweep '-Xgc:Dart -XX:ParallelGCThreads=1'
sweep '-Xgc:ARC -XX:GcThreads=1'
sweep '-Xgc:KN -XX:GcThreads=1'
sweep '-Xgc:NoGC -XX:GcThreads=0'
# The verifier maps its tables in mid-cycle.
sweep '-Xgc:CC,check,presweepingverify -XX:GcThreads=1'

# With no -Xmx the heap sizes itself to the limit.
echo 'var s = ""; for (var i = 0; i < 2000; i = i + 1) s = s + "x"; print "done";' >program.lox
refused=0
for mib in $(seq 32 32 1280); do
  status=0
  # shellcheck disable=SC3045
  (ulimit -v $((mib * 1024)) && exec "$build/artlox" program.lox) >stdout 2>stderr || status=$?
  if [ $status -eq 0 ] && [ "$(cat stdout)" = 'done' ]; then
    continue
  elif [ $status -lt 126 ] && [ "$mib" -lt 640 ] && grep -q -E 'the system refused|no memory' stderr; then
    refused=$((refused + 1))
  else
    fail "artlox ended with $status under ulimit -v of $mib MiB"
  fi
done
[ $refused -gt 0 ] || fail 'no limit was too low for artlox'
