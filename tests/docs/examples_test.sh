#!/bin/sh
# Usage: tests/docs/examples_test.sh BUILD_FOLDER
# Holds the docs to the examples, and the examples to their output. Run it from the root.
set -u
unset ARTHEAP_OPTIONS

build=${1:?usage: tests/docs/examples_test.sh BUILD_FOLDER}
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
# shellcheck disable=SC3045 # dash and bash have it, and one example aborts
ulimit -c 0

ABORTED=134
passed=0
failed=0

# check PROMISE COMMAND...
check() {
  promise=$1
  shift
  if "$@" >"$work/why" 2>&1; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "[FAIL] $promise"
    sed 's/^/  /; 20q' "$work/why"
  fi
}

# Each block must be whole, consecutive lines of one example, whatever their indentation.
blocks_are_excerpts() {
  awk -v page="$1" '
    { sub(/^[ \t]+/, "") }
    FILENAME != page { source[FILENAME] = (FNR == 1 ? "\n" : source[FILENAME]) $0 "\n"; next }
    !start && $0 == "```c" { start = FNR; block = "\n"; next }
    start && $0 == "```" {
      found = 0
      for (name in source) if (index(source[name], block)) found = 1
      if (!found) { print page ":" start ": this block is in no example"; wrong = 1 }
      start = 0
    }
    start { block = block $0 "\n" }
    END {
      if (start) print page ":" start ": this block never ends"
      exit wrong || start
    }
  ' examples/*.c "$1"
}

expected_output() {
  case $1 in
    bitmap_cache)
      printf '%s\n' 'after a collection: still cached' 'after memory ran out: decoded again'
      ;;
    clock_watcher) echo 'every stall lies within a gap in the clock' ;;
    coroutines) echo 720 ;;
    first_list) echo 5000050000000 ;;
    isolates) echo 'once round the ring: 4950' ;;
    layout) printf '%s\n' 'a record takes 24 bytes' 'a table of 10 takes 184 bytes' ;;
    life_cycle)
      printf '%s\n' 'memory class 128, large 256' 'drew 60 frames' 'in the background: under 4 MiB'
      ;;
    lifetimes)
      printf '%s\n' 'the weak reference is cleared' 'the finalizer runs' \
        'the phantom reference is queued' 'the ephemeron is cleared' 'the destructor has run'
      ;;
    listener)
      printf '%s\n' 'held strongly: 100 alive' "the first screen leaks, through a handle 'sensors'" \
        '  -> event_source.listeners' '  -> slots[0]' '  -> screen' \
        "the first screen's leak has gone away" 'held weakly: 1 alive' 'the first screen has died'
      ;;
    missing_root) echo 'it seems to work' ;;
    out_of_memory) printf '%s\n' 'out of memory' recovered ;;
    pinned_read) echo hello ;;
    retain_cycle)
      printf '%s\n' 'with a strong owner: 0 of 100 freed' 'with a weak owner: 100 of 100 freed'
      ;;
    stack_vm) echo '5050 apples' ;;
    threads) echo 20000200000 ;;
    zygote) echo '3 workers read the table' ;;
    *) echo "(add this example's output to $0)" ;;
  esac
}

# As hard as each can be pressed in a few seconds. In check mode, first_list's hundred million
# allocations alone would take twenty.
stress_options() {
  case $1 in
    first_list) echo -Xgc:gcstress=10000000 ;;
    out_of_memory) echo -Xgc:gcstress=200,check ;;
    threads) echo -Xgc:gcstress=40000,check ;;
    *) echo -Xgc:gcstress,check ;;
  esac
}

# prints_its_output EXAMPLE OPTIONS
prints_its_output() {
  ARTHEAP_OPTIONS=$2 "$build/examples/$1" >"$work/stdout" || {
    echo "exit status $?"
    return 1
  }
  expected_output "$1" | diff - "$work/stdout"
}

# The page shows a command, and then how the report starts.
aborts_as_the_page_shows() {
  sed -n '/^\$ ARTHEAP_OPTIONS=-Xgc:gcstress,check .*missing_root$/,/^```$/p' docs/embedding.md |
    sed '1d; $d' >"$work/shown"
  [ -s "$work/shown" ] || {
    echo "docs/embedding.md shows no report"
    return 1
  }
  ARTHEAP_OPTIONS=-Xgc:gcstress,check "$build/examples/missing_root" 2>"$work/stderr"
  status=$?
  [ $status -eq $ABORTED ] || {
    echo "exit status $status, not $ABORTED"
    return 1
  }
  head -n "$(wc -l <"$work/shown")" "$work/stderr" | diff "$work/shown" -
}

for page in README.md docs/embedding.md docs/life-cycle.md docs/policies.md docs/porting.md \
  docs/zygote.md docs/leaks.md docs/sharing.md docs/counting.md; do
  check "the C in $page is from the examples" blocks_are_excerpts $page
done

for source in examples/*.c; do
  example=$(basename "$source" .c)
  case $example in *_policy) continue ;; esac # tests/policies runs the plug-in
  check "$example prints its output" prints_its_output "$example" ''
  if [ "$example" = missing_root ]; then
    check "$example aborts with the report that the page shows" aborts_as_the_page_shows
  else
    options=$(stress_options "$example")
    check "$example prints the same under $options" prints_its_output "$example" "$options"
  fi
done

echo "$passed passed, $failed failed"
[ $failed -eq 0 ]
