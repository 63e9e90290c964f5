#!/bin/sh
# Installs artheap by the commands in docs/installing.md, and uses it from outside the checkout.
#
# It starts from a tarball of this tree. With --clone it starts from a git clone of the last commit
# instead, builds without optimisation, and fails where it would otherwise skip dlopen for want of
# the right jemalloc.
set -eu
unset CC CFLAGS LDFLAGS DESTDIR LD_LIBRARY_PATH PKG_CONFIG_PATH ARTHEAP_OPTIONS GLIBC_TUNABLES

root=$PWD
mode=${1-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/home/opt/artheap
library=$prefix/lib/libartheap.so

# shellcheck source=tests/build/expect.sh
. tests/build/expect.sh
# shellcheck source=scripts/machine.sh
. scripts/machine.sh

# documented FIRST LAST: runs those of the page's blocks of shell, counted from 1.
documented() {
  awk -v first="$1" -v last="$2" '
    /^```/ { inside = $0 == "```sh"; count += inside; next }
    inside && count >= first && count <= last' "$root/docs/installing.md" >"$work/commands"
  expect 0 env HOME="$work/home" sh -e "$work/commands"
}

# link_against PREFIX COMMAND
link_against() {
  eval "expect 0 $2 $(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs artheap)"
}

sources_build_and_install() {
  if [ "$mode" = --clone ]; then
    expect 0 git clone -q "$root" "$work/clone"
    cd "$work/clone"
    export CFLAGS='-O0 -g0'
  else
    expect 0 scripts/dist "$work/sources.tar.gz"
    expect 0 tar -x -f "$work/sources.tar.gz" -C "$work"
    cd "$work/sources"
  fi
  sources=$PWD
  documented 1 1
  if grep -q 'dlopen cannot load' "$work/output"; then can_dlopen=false; else can_dlopen=true; fi
  expect 0 "$prefix/bin/artgc" --help
  echo 'print 6 * 7;' >"$work/answer.lox"
  expect 0 "$prefix/bin/artlox" "$work/answer.lox"
  said 42
  for page in artgc artlox; do expect 0 grep -q '^\.SH SYNOPSIS' "$prefix/share/man/man1/$page.1"; done
  expect 0 grep -q 'Jason Evans' "$prefix/share/doc/artheap/jemalloc-licence"
}

tarball_has_the_sources_and_nothing_built() {
  cd "$sources"
  expect 0 ninja dist
  name=artheap-$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --modversion artheap)
  expect 0 tar -t -f "build/$name.tar.gz"
  said "$name/configure"
  said "$name/.ci/run"
  said "$name/.commit"
  did_not_say "$name/build/"
  did_not_say .git/
  did_not_say compile_commands.json
}

c_and_cxx_programs_link_shared_and_static_and_run() {
  cp "$root/tests/build/outside/vm.c" vm.c
  cp vm.c vm.cpp
  documented 2 4
  for program in vm vm++ vm-static vm++-static vm-archive; do
    expect 0 ./$program
    expect 0 readelf -d $program
    case $program in
      *-*) did_not_say libartheap ;;
      *) said '[libartheap.so.' ;;
    esac
  done
}

plugin_loads_unless_the_program_is_static() {
  expect 0 cc -shared -fPIC -I"$prefix/include" "$root/examples/thrifty_policy.c" -o policy.so
  for program in vm vm-archive; do
    expect 0 env ARTHEAP_OPTIONS='-XX:GcPolicy=./policy.so -XX:GcPolicyArg=percent=9' ./$program
  done
  expect 1 env ARTHEAP_OPTIONS=-XX:GcPolicy=./policy.so ./vm-static
  said 'a static program loads no plug-in'
}

headers_draw_no_warning_in_c_or_cxx() {
  link_against "$prefix" 'cc -std=c11 -Wall -Wextra -Wpedantic -Werror -O2 vm.c -o strict'
  link_against "$prefix" 'c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -O2 vm.cpp -o strict'
}

libraries_export_only_art_names() {
  nm -D --defined-only "$library" >symbols
  nm -g --defined-only "$prefix/lib/libartheap.a" >>symbols
  expect 1 grep -v -e ' art_' -e '^artheap\.o:$' -e '^$' symbols
}

every_inline_fast_path_is_also_a_function() {
  names=$(find "$prefix/include" -name '*.h' \
    -exec sed -n 's/^ART_INLINE [^(]*[ *]\(art_[a-z0-9_]*\)(.*/\1/p' {} +)
  [ -n "$names" ] || fail 'the headers have no ART_INLINE'
  nm -D --defined-only "$library" >symbols
  for name in $names; do expect 0 grep " T $name\$" symbols; done
}

# The program prints the file that its malloc is in.
program_keeps_its_own_malloc() {
  for artheap in "-L$prefix/lib -Wl,-rpath,$prefix/lib -lartheap" "$prefix/lib/libartheap.a -lm"; do
    # shellcheck disable=SC2086
    set -- cc -DNAME_MALLOC -I"$prefix/include" vm.c -o whose $artheap
    expect 0 "$@"
    expect 0 ./whose
    said /libc.so
    expect 0 "$@" -ljemalloc
    expect 0 ./whose
    said /libjemalloc.so
  done
}

host_can_dlopen_allocate_and_dlclose() {
  if ! $can_dlopen; then
    [ "$mode" != --clone ] || fail "the system's jemalloc was used"
    leave_out "$promise: the system's jemalloc was used"
    return
  fi
  expect 0 cc -I"$prefix/include" "$root/tests/build/outside/host.c" -o host -pthread -ldl
  expect 0 ./host "$library"
}

# Both files define a name that the library has too.
linked_policies_are_chosen_by_name_in_a_static_program() {
  for name in mine paced; do
    sed "s/\"thrifty\"/\"$name\"/" "$root/examples/thrifty_policy.c" >"$work/Ann's $name.c"
    echo 'int policy_load;' >>"$work/Ann's $name.c"
  done
  cd "$sources"
  expect 0 ./configure --with-policy="$work/Ann's mine.c" --with-policy="$work/Ann's paced.c"
  expect 0 ninja
  expect 0 cc -static -Iinclude "$work/outside/vm.c" build/release/libartheap.a -lm -o "$work/linked"
  expect 0 env ARTHEAP_OPTIONS='-XX:GcPolicy=mine -XX:GcPolicyArg=percent=9' "$work/linked"
  expect 1 env ARTHEAP_OPTIONS=-XX:GcPolicy=paced "$work/linked"
  said 'two policies have that name'
  expect 0 build/release/artgc run trees --scale 0.01 -XX:GcPolicy=mine
  said 'by the mine policy'
}

destdir_stages_a_prefix_with_spaces() {
  spaced="$work/Ann's tools"
  cd "$sources"
  expect 0 ./configure --prefix="$spaced"
  expect 0 env DESTDIR="$work/a stage" ninja install
  [ ! -e "$spaced" ] || fail 'files went to the prefix itself'
  mv "$work/a stage$spaced" "$spaced"
  cd "$work/outside"
  link_against "$spaced" 'cc vm.c -o spaced'
  expect 0 ldd ./spaced
  said "$spaced/lib/libartheap.so."
  expect 0 ./spaced
}

mkdir "$work/outside"
for promise in \
  sources_build_and_install \
  tarball_has_the_sources_and_nothing_built \
  c_and_cxx_programs_link_shared_and_static_and_run \
  plugin_loads_unless_the_program_is_static \
  headers_draw_no_warning_in_c_or_cxx \
  libraries_export_only_art_names \
  every_inline_fast_path_is_also_a_function \
  program_keeps_its_own_malloc \
  host_can_dlopen_allocate_and_dlclose \
  linked_policies_are_chosen_by_name_in_a_static_program \
  destdir_stages_a_prefix_with_spaces; do
  $promise
  cd "$work/outside"
done
