#!/bin/sh
# Usage: tests/perf/heap_test.sh BUILD_FOLDER
# `artgc heap` as a user runs it, and the sessions in the docs. Run it from the root.
set -u
unset ARTHEAP_OPTIONS

build=$(cd "${1:?usage: tests/perf/heap_test.sh BUILD_FOLDER}" && pwd) || exit
docs=$PWD/docs
. tests/support/commands.sh
PATH=$build:$build/examples:$PATH
cd "$work" || exit

printed() { grep -q -F -e "$1" stdout || fail "the output lacks '$1'"; }

# refused STATUS CAUSE ARGUMENT...
refused() {
  wanted=$1 cause=$2
  shift 2
  expect "$wanted" artgc heap "$@"
  grep -q -F -e "$cause" stderr || fail "'artgc heap $*' does not say '$cause'"
  [ ! -s stdout ] || fail "'artgc heap $*' printed a result"
}

# changed OFFSET TEXT: the leaking heap's dump with that text written over it, as changed.hprof.
changed() {
  cp leak.hprof changed.hprof
  printf %s "$2" | dd of=changed.hprof bs=1 seek="$1" conv=notrunc status=none
}

without_addresses() { sed 's/@0x[0-9a-f]*/@/'; }

# The pages' sessions, which also make leak.hprof, mended.hprof and cycles.hprof.
# shellcheck disable=SC2016 # Markdown's backquotes
sed -n '/^```console$/,/^```$/{/^```/!p;}' "$docs/leaks.md" "$docs/counting.md" |
  without_addresses >shown
sed -n 's/^\$ //p' shown | while read -r command; do
  echo "\$ $command"
  sh -c "$command" 2>&1 </dev/null
done | without_addresses >stdout
: >stderr
[ -s shown ] && diff shown stdout || exit 1

expect 0 artgc heap cycles.hprof --json
printed '"name": "screen.content -> view.owner"'
expect 0 artgc heap cycles.hprof --path view
printed "a leaked cycle 'screen.content -> view.owner'"

expect 0 artgc heap --help
printed 'Example:'

expect 0 artgc heap leak.hprof --list
address=$(awk -F '\t' '$1 == "slot" && $3 == "[7]" { print $4 }' stdout)
expect 0 artgc heap leak.hprof --path "$address"
printed '-> slots[7]'
expect 0 artgc heap leak.hprof --path=screen --from=sensors
printed 'leads to 100 of 100'

expect 0 artgc heap leak.hprof --json
printed '"objects": 103,'
expect 0 artgc heap leak.hprof mended.hprof --json
printed '"objects": -99,'
expect 0 artgc heap leak.hprof leak.hprof
printed 'No type has changed.'
expect 0 artgc heap leak.hprof --top 1
printed 'Other types: 3.'
expect 0 sh -c 'gzip <leak.hprof | tee packed.hprof | gunzip | artgc heap /dev/stdin'
printed 'Objects: 103.'

expect 0 env ARTHEAP_OPTIONS=-XX:+HeapDumpOnOutOfMemoryError out_of_memory
expect 0 artgc heap artheap_pid[0-9]*.hprof
printed '  bytes'

: >empty.hprof
head -c 10 leak.hprof >start.hprof
head -c -9 leak.hprof >endless.hprof
cat leak.hprof leak.hprof >twice.hprof
refused 1 'is empty' empty.hprof
refused 1 'is truncated' start.hprof
refused 1 'is truncated' endless.hprof
refused 1 "'endless.hprof' is truncated" leak.hprof endless.hprof
refused 1 'is damaged' twice.hprof
refused 1 'gzip' packed.hprof
refused 1 'is not a heap dump' "$docs/leaks.md"
refused 1 'No such file' absent.hprof
refused 1 'Is a directory' .
changed 17 3
refused 1 'artheap did not write' changed.hprof
changed 48 java
refused 1 'artheap did not write' changed.hprof
changed 15 1
refused 1 'newer or unknown version' changed.hprof
changed 61 2
refused 1 'is from a newer artheap' changed.hprof

refused 1 "no live object of type 'scren'" leak.hprof --path scren
refused 1 "no live object at '0x10'" leak.hprof --path 0x10
refused 1 "no root named 'sensor'" leak.hprof --path screen --from sensor
refused 1 'no path leads' leak.hprof --path slots --from shown
refused 2 'name a dump'
refused 2 'unknown option' leak.hprof --paht screen
refused 2 'needs --path' leak.hprof --from shown
refused 2 'third dump' leak.hprof leak.hprof leak.hprof
