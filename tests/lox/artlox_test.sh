#!/bin/sh
# Usage: tests/lox/artlox_test.sh BUILD_FOLDER
# Runs artlox as a user does. The programs beside this script and the examples in docs/artlox.md
# are held to their `// expect` comments, under each collector, with and without gcstress,check.
#
# The promises are called by name, from the lists at the end.
# shellcheck disable=SC2317
set -u
unset ARTHEAP_OPTIONS

artlox=${1:?usage: tests/lox/artlox_test.sh BUILD_FOLDER}/artlox
. tests/support/commands.sh
script=$work/script.lox

COLLECTORS='CC CMS MS SS Dalvik Dart ARC KN'
STRESS=-Xgc:gcstress,check
NODE='class Node { init(next) { this.next = next; } }'

# artlox_gives STATUS ARGUMENT...
artlox_gives() {
  wanted_status=$1
  shift
  expect "$wanted_status" "$artlox" "$@"
}

# source_gives STATUS PRINTF_FORMAT [OPTION...]
source_gives() {
  wanted=$1
  # shellcheck disable=SC2059
  printf "$2" >"$script"
  shift 2
  artlox_gives "$wanted" "$@" "$script"
}

printed() { printf '%s\n' "$@" | cmp -s - "$work/stdout" || fail "expected on stdout: $*"; }

# shows stdout|stderr TEXT
shows() { grep -q -F -e "$2" "$work/$1" || fail "$1 lacks '$2'"; }

# repeat COUNT TEXT: any %d in it counts up.
repeat() { awk -v n="$1" -v text="$2" 'BEGIN { for (i = 0; i < n; i++) printf text, i, i }'; }

# meets_its_expectations PROGRAM [OPTION...]
meets_its_expectations() {
  program=$1
  shift
  error=$(grep -n '// expect runtime error: ' "$program")
  artlox_gives "$([ -n "$error" ] && echo 70 || echo 0)" "$@" "$program"
  other='s| // where cycles leak: .*||'
  [ "${1-}" != -Xgc:ARC ] || other='s|expect: .* // where cycles leak: |expect: |'
  sed -n -e "$other" -e 's|.*// expect: ||p' "$program" |
    diff - "$work/stdout" || fail "wrong output"
  if [ -n "$error" ]; then
    shows stderr "${error#*// expect runtime error: }"
    shows stderr "[line ${error%%:*}]"
  elif [ -s "$work/stderr" ]; then
    fail "stderr is not empty"
  fi
}

# ---- The command line

help_has_the_usage() {
  artlox_gives 0 --help
  shows stdout 'artlox [HEAP OPTION...] [SCRIPT]'
}

wrong_usage_names_the_argument() {
  artlox_gives 64 one.lox two.lox
  shows stderr two.lox
  artlox_gives 64 --fast
  shows stderr --fast
  artlox_gives 64 -Xgc:gcstres one.lox
  shows stderr gcstress
}

unreadable_script_is_named_with_the_cause() {
  artlox_gives 74 "$work/absent.lox"
  shows stderr 'absent.lox: No such file'
  artlox_gives 74 "$work"
  shows stderr 'Is a directory'
}

lost_output_is_an_error() {
  echo 'print 1;' >"$script"
  "$artlox" "$script" >/dev/full 2>"$work/stderr"
  [ $? -eq 74 ] || fail "expected status 74"
  shows stderr 'No space left'
}

# ---- Source files

empty_script_does_nothing() { source_gives 0 ''; }

line_ends_and_byte_order_mark_change_nothing() {
  for end in '\r\n' '\r'; do
    source_gives 70 "\357\273\277// note${end}print \"a${end}b\";${end}-nil;${end}"
    printed a b
    shows stderr '[line 4] in script'
  done
}

source_that_is_not_text_is_refused() {
  source_gives 65 '\377\376p\000r\000'
  shows stderr UTF-16
  source_gives 65 'print 1;\n\000print 2;'
  shows stderr '[line 2] Error: NUL byte'
}

each_compile_error_is_reported_and_nothing_runs() {
  source_gives 65 'print 1;\nvar 2;\n1 + a = 3;\nprint "open' "$STRESS"
  [ ! -s "$work/stdout" ] || fail "it ran"
  shows stderr "[line 2] Error at '2': Expect variable name."
  shows stderr "[line 3] Error at '=': Invalid assignment target."
  shows stderr '[line 4] Error: Unterminated string.'
}

deep_nesting_is_a_compile_error() {
  for opening in '(' '{' '-' 'a=' 'f(' 'if(a)' 'fun f(){' 'class A{m(){'; do
    repeat 100000 "$opening" >"$script"
    artlox_gives 65 "$script"
    shows stderr 'Too deeply nested.'
  done
}

long_script_compiles() {
  {
    echo 'class Bag {} var bag = Bag();'
    repeat 60000 'var v%d = bag.f%d = true;\n'
    repeat 10000 'bag.g%d = nil;\n'
    echo 'print v0 and v59999 and bag.f59999; bag.g9999 = "last"; print bag.g9999;'
  } >"$script"
  artlox_gives 0 "$script"
  printed true last
  repeat 70000 'var v%d;\n' >"$script"
  artlox_gives 65 "$script"
  shows stderr 'Too many global variables.'
}

source_past_the_limit_is_refused_unread() {
  head -c $((64 * 1048576)) /dev/zero | tr '\0' ' ' >"$script"
  artlox_gives 0 "$script"
  yes 'print 1;' | artlox_gives 65 /dev/stdin || exit
  shows stderr 'larger than 64 MiB'
  tr '\0' '{' </dev/zero | artlox_gives 74 || exit
  shows stderr 'File too large'
}

compiler_gives_up_after_a_hundred_errors() {
  repeat 1000 'var %d;\n' >"$script"
  artlox_gives 65 "$script"
  [ "$(wc -l <"$work/stderr")" -eq 101 ] || fail "expected 101 lines"
  shows stderr 'Too many errors.'
}

# limited MOST BEFORE TEXT AFTER MESSAGE: TEXT may come so many times, and not once more.
limited() {
  { echo "$2" && repeat "$1" "$3" && echo "$4"; } >"$script"
  artlox_gives 0 "$script"
  { echo "$2" && repeat $(($1 + 1)) "$3" && echo "$4"; } >"$script"
  artlox_gives 65 "$script"
  shows stderr "$5"
}

each_limit_is_reached_and_not_passed() {
  limited 254 'fun f() { f(nil' ', nil' '); }' 'more than 255 arguments'
  limited 254 'fun f(a' ', a%d' ') {}' 'more than 255 parameters'
  limited 255 '{' 'var a%d;' '}' 'Too many local variables'
  limited 256 '' '%d;' '' 'Too many constants'
  limited 1022 '' '!' 'nil;' 'Too deeply nested'
  limited 32767 'if (false) {' 'nil;' '}' 'Too much code to jump over'
  limited 32766 'while (false) {' 'nil;' '}' 'Loop body too large'
  locals=$(repeat 200 'var a%d;')
  limited 56 "{ $locals fun f() { $(echo "$locals" | tr -d '\n' | sed 's/ a/ b/g') fun g() {
    $(repeat 200 'a%d;')" 'b%d;' '}}}' 'Too many closure variables'
}

# ---- Running

natives_refuse_wrong_arguments() {
  for call in 'heapStat(1)' 'heapStat("size")' 'weakRef(1)' 'weakRef(nil)' 'weakRef(clock)' \
    'weakGet("text")'; do
    source_gives 70 "$call;"
    shows stderr "${call%%(*}() takes"
  done
  source_gives 70 'gc(1);'
  shows stderr 'Expected 0 arguments but got 1.'
}

deep_recursion_works_and_its_trace_is_short() {
  source_gives 70 'fun sum(n) { if (n == 0) return 0; return n + sum(n - 1); }
    print sum(50000);\nsum(-1);'
  printed 1250025000
  shows stderr 'more calls'
  shows stderr '[line 3] in script'
  [ "$(wc -l <"$work/stderr")" -eq 22 ] || fail "expected 22 lines"
}

million_node_list_survives_collections() {
  source_gives 0 "$NODE var list; var count = 0;
    for (var i = 0; i < 1000000; i = i + 1) list = Node(list);
    gc();
    for (; list; list = list.next) count = count + 1;
    print count;" -Xmx128m
  printed 1000000
}

# A class and its shapes are a cycle.
garbage_fits_in_a_small_heap() {
  with_a_class='
    fun churn(text) {
      class Local < Node { get() { return text; } }
      return Local(nil).get;
    }'
  if [ "${ARTHEAP_OPTIONS-}" = -Xgc:ARC ]; then
    churn_gives 70 "$with_a_class"
    shows stderr 'Strong cycles have leaked'
    shows stderr 'Class.empty_shape -> Shape.class'
    churn_gives 0 'class Local < Node { get() { return this.next; } }
      fun churn(text) {
        for (var i = 0; i < 8; i = i + 1) Local(nil).get;
        return Local(text).get;
      }'
  else
    churn_gives 0 "$with_a_class"
  fi
  printed true
}

churn_gives() {
  source_gives "$1" "$NODE$2"'
    var text = "";
    for (var i = 0; i < 5000; i = i + 1) {
      text = churn(text + "x")();
      for (var j = 0; j < 20; j = j + 1) churn(nil);
    }
    print heapStat("allocatedBytes") > 10 * heapStat("limitBytes");' -Xmx4m
}

full_heap_is_a_runtime_error() {
  source_gives 70 "$NODE\nfun fill() { var list; while (true) list = Node(list); }\nfill();" -Xmx8m
  shows stderr 'Out of memory: '
  shows stderr Instance
  shows stderr '[line 2] in fill()'
  shows stderr '[line 3] in script'
  source_gives 70 'var text = "x"; while (true) text = text + text;' -Xmx8m
  shows stderr 'Out of memory: '
}

# ---- The prompt

prompt_keeps_its_variables_through_errors() {
  cat >"$script" <<'END'
var get;
fun leak(local) {
  fun getter() { return local; } // a { in a comment
  get = getter;
  nil();
}
leak("captured " + "{");
print (1;
print undefined;
get()
print "two
lines";
END
  artlox_gives 0 "$STRESS" <"$script"
  printed 'captured {' two lines
  shows stderr '[line 4] in leak()'
  shows stderr "Expect ')' after expression."
  shows stderr "Undefined variable 'undefined'."
}

prompt_recovers_from_a_full_heap() {
  fill='while (true) list = Node(list);'
  printf '%s\n' "$NODE var list;" "$fill" 'print "full";' "$fill" 'list = nil;' "$fill" \
    'list = nil;' 'print Node(nil);' >"$script"
  for limit in 1m 16m 64m; do
    artlox_gives 0 -Xmx$limit <"$script"
    printed full 'Node instance'
    [ "$(grep -c 'Out of memory' "$work/stderr")" -eq 3 ] || fail "expected three errors"
  done
}

# Each line is typed once the prompt for it has appeared. Ctrl-A goes to the start of the line, and
# Ctrl-P recalls the last one.
# shellcheck disable=SC2094
terminal_has_editing_and_history() {
  : >"$work/stdout"
  prompts=0
  for keys in '0 + 3\0014\n' '\020 + 100\n' '\004'; do
    prompts=$((prompts + 1))
    tries=100
    while [ "$(grep -c '^> ' "$work/stdout")" -lt $prompts ] && [ $((tries -= 1)) -gt 0 ]; do
      sleep 0.1
    done
    sleep 0.2
    # shellcheck disable=SC2059
    printf "$keys"
  done | EDITRC=/dev/null TERM=xterm script -qfec "'$artlox'" /dev/null >"$work/stdout" 2>&1 ||
    fail "it failed"
  shows stdout 143
}

# under COLLECTOR PROMISE
under() {
  export ARTHEAP_OPTIONS="-Xgc:$1"
  "$2"
}

passed=0
failed=0
check() {
  : >"$work/stdout" 2>"$work/stderr"
  if ("$@"); then
    passed=$((passed + 1))
  else
    echo "FAILED: $*"
    failed=$((failed + 1))
  fi
}

awk -v folder="$work" '
  /^```/ { file = $0 == "```lox" ? folder "/example" NR ".lox" : ""; next }
  file { print >file }' docs/artlox.md
for file in tests/lox/programs/*.lox "$work"/example*.lox; do
  for collector in $COLLECTORS; do
    check meets_its_expectations "$file" "-Xgc:$collector"
    check meets_its_expectations "$file" "-Xgc:$collector" "$STRESS"
  done
done

# These promises depend on the collector.
for collector in $COLLECTORS; do
  for promise in \
    million_node_list_survives_collections \
    garbage_fits_in_a_small_heap \
    full_heap_is_a_runtime_error \
    prompt_keeps_its_variables_through_errors \
    prompt_recovers_from_a_full_heap; do
    check under "$collector" $promise
  done
done

for promise in \
  help_has_the_usage \
  wrong_usage_names_the_argument \
  unreadable_script_is_named_with_the_cause \
  lost_output_is_an_error \
  empty_script_does_nothing \
  line_ends_and_byte_order_mark_change_nothing \
  source_that_is_not_text_is_refused \
  each_compile_error_is_reported_and_nothing_runs \
  deep_nesting_is_a_compile_error \
  long_script_compiles \
  source_past_the_limit_is_refused_unread \
  compiler_gives_up_after_a_hundred_errors \
  each_limit_is_reached_and_not_passed \
  natives_refuse_wrong_arguments \
  deep_recursion_works_and_its_trace_is_short \
  terminal_has_editing_and_history; do
  check $promise
done

echo "$passed passed, $failed failed"
[ $failed -eq 0 ]
