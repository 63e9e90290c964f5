#!/bin/sh
# Tests configure and the build files that it writes, in a temporary tree with a tiny library.
#
# A `$` inside single quotes is meant to reach the compiler.
# shellcheck disable=SC2016
set -eu
unset CC CFLAGS LDFLAGS

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
real_cc=$(command -v cc || command -v gcc || command -v clang)

# shellcheck source=tests/build/expect.sh
. tests/build/expect.sh

enter_fresh_tree() {
  tree="$work/a tree for $promise"
  mkdir -p "$tree/base" "$tree/malloc_space" "$tree/perf/artgc" "$tree/tests"
  cp -R "$root/configure" "$root/build.ninja" "$root/scripts" "$tree"
  cp "$root"/malloc_space/jemalloc.[ch] "$tree/malloc_space"
  cp "$root"/base/*.h "$root/base/pages.c" "$tree/base"
  cd "$tree"
  cat >base/answer.c <<'END'
int internal_answer(void);
__attribute__((visibility("default"))) int art_answer(void);
int internal_answer(void) { return 42; }
int art_answer(void) { return internal_answer(); }
END
  cat >perf/artgc/main.c <<'END'
#include <stdio.h>
#ifndef GREETING
#define GREETING ""
#endif
int art_answer(void);
int internal_answer = 7;
int main(void) { printf("%s %d %d\n", GREETING, art_answer(), internal_answer); }
END
}

# fake_compiler TARGET POINTER_BYTES
fake_compiler() {
  cat >fake-cc <<END
#!/bin/sh
case "\$*" in
  *-dM*) echo '#define __SIZEOF_POINTER__ $2' ;;
  *-dumpmachine*) echo $1 ;;
  *) exit 1 ;;
esac
END
  chmod +x fake-cc
}

compiler_without_library() {
  cat >fake-cc <<END
#!/bin/sh
case " \$* " in *' -l$1 '*) exit 1 ;; esac
exec '$real_cc' "\$@"
END
  chmod +x fake-cc
}

unknown_option_is_named() {
  expect 2 ./configure --frobnicate
  said "unknown option '--frobnicate'"
}

target_of_32_bits_is_refused_by_name() {
  fake_compiler arm-linux-gnueabihf 4
  expect 1 ./configure CC=./fake-cc
  said 'arm-linux-gnueabihf, is 32-bit'
}

foreign_target_is_refused_by_name() {
  for target in riscv64-linux-gnu x86_64-unknown-freebsd14; do
    fake_compiler $target 8
    expect 1 ./configure CC=./fake-cc
    said "$target, is not supported"
  done
}

missing_dependency_is_named_with_its_package() {
  compiler_without_library jansson
  expect 1 ./configure CC=./fake-cc
  said libjansson-dev
}

missing_optional_dependency_fails_only_its_targets() {
  compiler_without_library criterion
  echo 'int unused;' >tests/empty_test.c
  expect 0 ./configure CC=./fake-cc
  said libcriterion-dev
  expect 0 ninja
  expect 1 ninja test-checked
  said libcriterion-dev
}

bare_ninja_builds_a_library_whose_internal_names_cannot_collide() {
  expect 0 ninja
  expect 0 build/release/artgc
  said '42 7'
  expect 0 grep base/answer.c compile_commands.json
  expect 0 ninja
  said 'no work to do'
}

sources_come_and_go_and_flags_survive_it() {
  expect 0 env CFLAGS="-DGREETING='\"it'\\''s \$5\"'" LDFLAGS='-Wl,-rpath,$ORIGIN' ./configure
  mkdir -p collectors/new
  echo 'int newcomer;' >collectors/new/newcomer.c
  expect 0 ninja checked
  expect 0 build/checked/artgc
  said "it's \$5"
  expect 0 readelf -d build/checked/artgc
  said '[$ORIGIN]'
  expect 0 nm build/checked/libartheap.a
  said newcomer

  rm -r collectors
  expect 0 ninja checked
  expect 0 nm build/checked/libartheap.a
  did_not_say newcomer
}

system_jemalloc_builds_and_its_cost_is_named() {
  expect 0 ./configure --jemalloc=system
  said 'dlopen cannot load'
  said --install-deps
  expect 0 ninja
  expect 0 nm -g --defined-only build/release/libartheap.a build/release/libartheap.so
  did_not_say ' malloc'
}

jemalloc_folder_that_is_empty_is_named() {
  expect 1 ./configure --jemalloc=nowhere
  said "$tree/nowhere has no"
}

cross_build_refuses_what_cannot_work() {
  expect 2 ./configure --target=riscv64-linux-gnu
  said 'the one cross target is --target=aarch64-linux-gnu'
  expect 2 ./configure --sysroot=/
  said '--sysroot is for --target'
  fake_compiler x86_64-linux-gnu 8
  expect 1 ./configure --target=aarch64-linux-gnu --sysroot=nowhere CC=./fake-cc
  said "$tree/nowhere is no sysroot"
  expect 1 ./configure --target=aarch64-linux-gnu --sysroot=/ CC=./fake-cc
  said 'which builds for x86_64-linux-gnu'
}

file_that_is_no_policy_is_named() {
  cp -R "$root/include" .
  expect 1 ./configure --with-policy=absent.c
  said "there is no file $tree/absent.c"
  expect 1 ./configure --with-policy=base/answer.c
  said 'must compile, and define art_plugin_policy'
}

# unit_tests_that SAY STATUS
unit_tests_that() {
  printf '#!/bin/sh\necho "%s" >&2\nexit %s\n' "$1" "$2" >unit-tests
  chmod +x unit-tests
}

tests_that_a_board_cannot_run_are_left_out_by_name() {
  printf '#!/bin/sh\n# Needs 999999999 MiB of memory.\nexit 1\n' >tests/huge_test.sh
  mkdir .ci
  printf '#!/bin/sh\n# A browser\n' >.ci/browser
  chmod +x tests/huge_test.sh .ci/browser
  unit_tests_that 'Could not initialize inheritable arena' 1
  expect 0 scripts/run-tests .
  said 'Criterion cannot start'
  said 'tests/huge_test.sh: it needs'
  said '.ci/browser: A browser'
  unit_tests_that 'a test failed' 1
  expect 1 scripts/run-tests .
}

for promise in \
  tests_that_a_board_cannot_run_are_left_out_by_name \
  cross_build_refuses_what_cannot_work \
  file_that_is_no_policy_is_named \
  unknown_option_is_named \
  target_of_32_bits_is_refused_by_name \
  foreign_target_is_refused_by_name \
  missing_dependency_is_named_with_its_package \
  missing_optional_dependency_fails_only_its_targets \
  bare_ninja_builds_a_library_whose_internal_names_cannot_collide \
  sources_come_and_go_and_flags_survive_it \
  system_jemalloc_builds_and_its_cost_is_named \
  jemalloc_folder_that_is_empty_is_named; do
  enter_fresh_tree
  $promise
done
