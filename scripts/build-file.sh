# What is built from what. ./configure reads this once it has checked the toolchain, and calls
# write_build_file for each variant. The variables that are not set here are configure's.
#
# A `$` inside single quotes is meant for Ninja.
# shellcheck shell=sh disable=SC2016,SC2154

LIBRARY_FOLDERS='base objects region_space los run_space malloc_space policies mutators barriers
  collectors inspect art_heap'
CLIENT_FOLDERS='lox perf examples tests'

# find_in FOLDERS TEST...: a sorted search of those folders that exist, past hidden files.
find_in() {
  folders=$1
  shift
  for folder in $folders; do
    [ ! -d "$folder" ] || find "$folder" -name '.*' -prune -o "$@" -print
  done | LC_ALL=C sort
}

sources_in() { find_in "$1" -type f -name '*.c'; }

# objects_of FOLDERS [OBJECT_FOLDER]
objects_of() { sources_in "$1" | sed "s|\(.*\)\.c\$|$out/${2:-obj}/\1.o|" | tr '\n' ' '; }

# Prints a dependency that fails, naming the package, if that package is absent.
needs() {
  case "$absent " in *" $1 "*) echo "missing-$1" ;; esac
}

# compile FOLDERS FLAGS [OBJECT_FOLDER [PACKAGE]]
compile() {
  guard=$(needs "${4:-none}")
  for source in $(sources_in "$1"); do
    if [ "$source" = perf/report/assets.c ]; then
      compile_report_assets "${source%.c}"
      continue
    fi
    echo "build $out/${3:-obj}/${source%.c}.o: cc $source || $out/generated/commit.h $guard"
    echo "  flags = $2"
    [ "$source" != art_heap/policy_loader.c ] || echo "  settings = $(linked_policies_flag)"
  done
}

# program NAME INPUTS LIBRARIES
program() {
  echo "build $out/$1: link $2"
  echo "  flags = $program_flags"
  echo "  libs = $3"
}

# A sanitizer's reports need only functions and lines, which compile a fifth sooner than all of -g.
variant_flags() {
  case $variant in
    release | aarch64) echo '-O2 -g' ;;
    checked) echo '-O2 -g -DART_CHECKED' ;;
    asan)
      echo '-O1 -g1 -DART_CHECKED -fsanitize=address,undefined -fno-sanitize-recover=all' \
        '-fno-omit-frame-pointer'
      ;;
    tsan) echo '-O1 -g1 -DART_CHECKED -fsanitize=thread' ;;
    weak-memory) echo '-O1 -g -DART_CHECKED -fsanitize=thread' ;;
    fuzz)
      echo '-O1 -gline-tables-only -DART_CHECKED -fsanitize=address,undefined,fuzzer-no-link' \
        '-fno-sanitize-recover=all -fsanitize-coverage-allowlist=tests/fuzz/guided.txt'
      ;;
  esac
}

emit_rules() {
  cat <<END
# Written by ./configure: edit scripts/build-file.sh instead.
ninja_required_version = 1.5
builddir = $out

cc = $(ninja_escape "$cc $target_flags")
ar = $(ninja_escape "$ar")
objcopy = $(ninja_escape "$objcopy")
user_cflags = $(ninja_escape "$user_cflags")
user_ldflags = $(ninja_escape "$user_ldflags")
variant_flags = $(variant_flags)
machine_code_only = $machine_code_only
version = $VERSION
END
  cat <<'END'
common_flags = -std=c11 -D_GNU_SOURCE -pthread -I. -Iinclude -I$builddir/generated $
  -Wall -Wextra -Werror
strict_flags = -Wshadow -Wstrict-prototypes -Wmissing-prototypes

rule cc
  command = $cc $common_flags $variant_flags $flags $settings $user_cflags -MD -MF $out.d $
    -c $in -o $out
  depfile = $out.d
  deps = gcc
  description = CC $in

# A second compilation, which editors and linters need not know of.
rule cc_again
  command = $cc $common_flags $variant_flags $flags $user_cflags -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
  description = CC $in

# A user's file is held to none of our warnings, and keeps all its other names to itself.
rule cc_policy
  command = $cc -D_GNU_SOURCE -Iinclude $variant_flags -fPIC $user_cflags -fno-lto $
    -Dart_plugin_policy=$name -MD -MF $out.d -x c -c $in -o $out && $
    $objcopy --keep-global-symbol=$name $out
  depfile = $out.d
  deps = gcc
  description = CC $in

rule link
  command = $cc -pthread $variant_flags $user_cflags $flags $user_ldflags $in $libs -o $out
  description = LINK $out

# Once the library is one object, its hidden names can be made local, so that none collides with
# an embedder's. A sanitizer's runtime belongs to the final link.
rule merge
  command = $cc $user_cflags -fno-sanitize=all $machine_code_only -r -nostdlib $in -o $out && $
    $objcopy --localize-hidden $out
  description = MERGE $out

rule hide_jemalloc
  command = scripts/hide-jemalloc $objcopy $in $out $cc $user_cflags -fno-sanitize=all -fno-lto
  description = HIDE $out

rule commit
  command = echo "#define ARTHEAP_COMMIT \"$$(scripts/commit)\"" >$out.new && $
    if cmp -s $out.new $out; then rm $out.new; else mv $out.new $out; fi
  restat = 1
  description = COMMIT $out

rule man_page
  command = scripts/man-page $in $version >$out.new && mv $out.new $out
  description = MAN $out

rule twin
  command = scripts/build-twin $out $in
  description = TWIN $out

rule archive
  command = rm -f $out && $ar qcs $out $in
  description = AR $out

rule symlink
  command = ln -sf $$(basename $in) $out
  description = SYMLINK $out

rule run
  command = $command_line
  description = RUN $command_line
  pool = console

rule missing
  command = echo 'This needs the Debian package $package: install it and run ./configure again,' $
    'or run ./configure --install-deps' >&2; exit 1
  description = CHECK $package

END
  for package in $absent; do
    echo "build missing-$package: missing"
    echo "  package = $package"
  done
}

# Prints what art_heap/policy_loader.c needs to list the policies of --with-policy.
# shellcheck disable=SC2120
linked_policies_flag() {
  eval "set -- $policies"
  [ $# -eq 0 ] || ninja_word "-DLINKED_POLICIES(X)=$(seq -s ' ' -f 'X(art_linked_policy_%g)' $#)"
}

emit_linked_policies() {
  eval "set -- $policies"
  count=0 linked_policies=
  for policy; do
    count=$((count + 1))
    echo "build $out/obj/linked_policy_$count.o: cc_policy $(ninja_path "$policy")"
    echo "  name = art_linked_policy_$count"
    linked_policies="$linked_policies $out/obj/linked_policy_$count.o"
  done
}

# Looked at again whenever a source or git's HEAD has changed.
emit_commit() {
  history=
  [ ! -f .git/logs/HEAD ] || history=.git/logs/HEAD
  echo "build $out/generated/commit.h: commit | scripts/commit $history" \
    "$(find_in "include $LIBRARY_FOLDERS lox perf" -type f -name '*.[ch]' | tr '\n' ' ')"
  echo 'build .git/logs/HEAD: phony'
}

emit_library() {
  emit_linked_policies
  compile "$LIBRARY_FOLDERS" \
    "\$strict_flags -fPIC -fvisibility=hidden $no_interposition $jemalloc_flags"
  library="$(objects_of "$LIBRARY_FOLDERS") $out/obj/jemalloc.o $linked_policies"
  # clang leaves a sanitizer's runtime out of a shared library, so those names stay undefined.
  case "$(variant_flags) $user_cflags" in
    *-fsanitize=*) self_contained= ;;
    *) self_contained=-Wl,-z,defs ;;
  esac
  # nodelete: an exiting thread runs jemalloc's code, even after dlclose.
  cat <<END
build $out/obj/jemalloc.o: hide_jemalloc $(ninja_path "$jemalloc_archive") | scripts/hide-jemalloc
build $out/obj/artheap.o: merge $library
build $out/libartheap.a: archive $out/obj/artheap.o
build $out/libartheap.so: link $library
  flags = -shared -Wl,-soname,$SONAME -Wl,-z,nodelete $self_contained
  libs = -lm
build $out/$SONAME: symlink $out/libartheap.so
END
}

# Every folder of perf/ but the twins, which are compiled in three ways.
perf_parts() {
  for folder in perf/*/; do
    [ "$folder" = perf/twins/ ] || echo "${folder%/}"
  done
}

without_main() { sed 's|[^ ]*/main\.o||g'; }

# The assembler takes in the page's files, which the compiler's list of dependencies leaves out.
compile_report_assets() {
  inputs=$(find_in perf/report/page -type f | tr '\n' ' ') defines=
  for setting in "CHART_JS=$chart_script" "CHART_JS_LICENCE=$chart_licence"; do
    file=${setting#*=}
    [ -n "$file" ] || continue
    inputs="$inputs $(ninja_path "$file")"
    defines="$defines $(ninja_word "-D${setting%%=*}=\"$file\"")"
  done
  echo "build $out/obj/$1.o: cc $1.c | $inputs"
  echo "  flags = \$strict_flags $defines"
}

emit_programs() {
  compile "lox $(perf_parts) examples" '$strict_flags'
  compile perf/twins '$strict_flags -DTWIN_LIBC'
  # An archive, from which each program and the unit tests take what they need.
  parts=$(objects_of "lox perf/twins $(perf_parts)" | without_main)
  echo "build $out/obj/clients.a: archive $parts"
  clients="$out/obj/clients.a $out/libartheap.a"

  program artgc "$out/obj/perf/artgc/main.o $clients" '-ljansson -lm'
  programs=$out/artgc
  if [ -f lox/main.c ]; then
    program artlox "$(objects_of lox) $out/libartheap.a" "$libedit -lm"
    programs="$programs $out/artlox"
  fi
}

emit_benchmarks() {
  compile perf/twins '$strict_flags -DTWIN_BOEHM' obj-boehm libgc-dev
  compile perf/twins '$strict_flags -DTWIN_MALLOC' obj-malloc libjemalloc-dev
  compile lox '$strict_flags -include perf/lox/bare.h' obj-bare | sed 's/: cc /: cc_again /'
  program artlox-bare "$(objects_of lox obj-bare) $out/libartheap.a" "$libedit -lm"
  program microbench "$out/obj/perf/micro/main.o $clients" '-ljansson -lm'
  echo "build $out/twin-java.jar: twin $(find_in perf/twins/java -name '*.java' | tr '\n' ' ')"
  echo "build $out/twin-go: twin $(find_in perf/twins/go -name '*.go' ! -name '*_test.go' | tr '\n' ' ')"
  program twin-boehm "$(objects_of perf/twins obj-boehm) $clients" '-lgc -ljansson -lm'
  # jemalloc must come before any other library that defines malloc, and must not be dropped.
  program twin-malloc "$(objects_of perf/twins obj-malloc) $clients" \
    '-Wl,--push-state,--no-as-needed -ljemalloc -Wl,--pop-state -ljansson -lm'
}

emit_examples() {
  examples=
  for source in $(sources_in examples); do
    # tests/policies builds the plug-in, with the command that the docs show.
    case $source in *_policy.c) continue ;; esac
    program "${source%.c}" "$out/obj/${source%.c}.o $out/libartheap.a" -lm
    examples="$examples $out/${source%.c}"
  done
}

# The tests take the library's objects rather than its archive, so that they can call internals.
emit_unit_tests() {
  compile tests "$jemalloc_flags" obj libcriterion-dev
  # tests/build has whole programs, which its scripts build against an installed library.
  tests=$(objects_of tests | sed "s|$out/obj/tests/build/[^ ]*||g")
  tests=$(echo "$tests" | sed "s|$out/obj/tests/fuzz/[^ ]*||g; s|$out/obj/tests/weak_memory/[^ ]*||g")
  tests=$(echo "$tests" | sed "s|$out/obj/tests/refusals/[^ ]*||g")
  program refusals "$(objects_of tests/refusals) $library" \
    "$(sed -n 's/^WRAPPED(\(.*\));$/-Wl,--wrap=\1/p' tests/refusals/host.c | tr '\n' ' ') -lm"
  program unit-tests "$tests $library $out/obj/clients.a" '-lcriterion -ledit -ljansson -lm'
}

# fuzzer NAME INPUTS [FLAGS]
fuzzer() {
  program "fuzz-$1" "$out/obj/tests/fuzz/$1.o $out/obj/tests/fuzz/target.o $2" \
    "-fsanitize=fuzzer ${3-} -ljansson -lm"
}

emit_fuzzers() {
  fuzzer options "$library"
  wrapped=lox_interpret,--wrap=art_poll_slow,--wrap=art_new_slow,--wrap=art_new_array_slow
  fuzzer lox "$clients" "-Wl,--wrap=$wrapped,--wrap=art_collect"
  fuzzer results "$out/obj/tests/fuzz/json_mutator.o $clients"
  fuzzer dumps "$clients"
  echo "build fuzzers: phony $out/fuzz-options $out/fuzz-lox $out/fuzz-results $out/fuzz-dumps"
}

# Criterion does not link statically, so the emulators need the sysroot too.
emit_emulated_tests() {
  if [ ! -d "$root_of_target/usr/include/criterion" ]; then
    cat <<END
build unit-test kernel-test: run
  command_line = echo 'The sysroot lacks Criterion (Debian package libcriterion-dev:arm64): add it,' \$
    'or remove $FETCHED_SYSROOT and leave out --sysroot. Then run ./configure again.' >&2; exit 1
END
    return
  fi
  sysroot_word=$(ninja_word "$root_of_target")
  program_flags="-Wl,-rpath-link,$sysroot_word/usr/lib/$CROSS_TARGET:$sysroot_word/lib/$CROSS_TARGET"
  emit_unit_tests
  cat <<END
build unit-test: run $out/unit-tests
  command_line = scripts/run-under-qemu-user $sysroot_word $out/unit-tests
build kernel-test: run $out/unit-tests
  command_line = scripts/run-on-kernel $sysroot_word $out/unit-tests
END
}

# The library and the checks are compiled for TSan, and linked with the model in place of its runtime.
# Only their calls of the C library go to the model's stand-ins, so they are linked together first.
emit_weak_memory() {
  model="tests/weak_memory/model tests/weak_memory/runner"
  compile "$model" '-O2 -fno-sanitize=all' obj-model
  compile tests/weak_memory/checks '' obj-model
  cat <<END
rule cxx
  command = g++ -std=c++11 -O2 -I. -Wall -Wextra -Werror -MD -MF \$out.d -c \$in -o \$out
  depfile = \$out.d
  deps = gcc
  description = CXX \$in
rule wrap
  command = \$cc -r -nostdlib \$in -o \$out \$
    \$\$(grep -o '__wrap_[a-z_]*' tests/weak_memory/model/libc.c | sed 's/__wrap_/-Wl,--wrap=/')
  description = WRAP \$out
build $out/obj-model/machine.o: cxx tests/weak_memory/model/machine.cc
build $out/obj-model/checked.o: wrap $(objects_of "$LIBRARY_FOLDERS") \$
  $(objects_of tests/weak_memory/checks obj-model) | tests/weak_memory/model/libc.c
build weak-memory: run $out/weak-memory
  command_line = $out/weak-memory
END
  program weak-memory "$(objects_of "$model" obj-model) $out/obj-model/machine.o \
    $out/obj-model/checked.o $out/obj/jemalloc.o" '-fno-sanitize=all -lbacktrace -lstdc++ -lm'
}

# A page is made from what its program prints, so a cross-build has none.
emit_man_pages() {
  man_pages=
  for file in $programs; do
    if $cross || [ ! -f "man/${file##*/}.1.in" ]; then continue; fi
    echo "build $file.1: man_page $file man/${file##*/}.1.in | scripts/man-page"
    man_pages="$man_pages $file.1"
  done
}

emit_products() {
  emit_man_pages
  cat <<END
build products: phony $out/libartheap.a $out/libartheap.so $out/$SONAME $programs
default products
build man: phony $man_pages
build install: run products man
  command_line = scripts/install $out $(ninja_word "$prefix") $VERSION $SONAME \$
    $(ninja_word "$jemalloc_licence") $programs $man_pages
END
}

# tests/support/scale.h says why TSan runs these apart.
tests_that_fork() {
  [ "$variant" != tsan ] ||
    echo "&& TSAN_OPTIONS=detect_deadlocks=0 $out/unit-tests --filter '@(fork/*|recording/child_*)'"
}

emit_native_targets() {
  cat <<END
build benchmarks: phony $out/artgc $out/twin-boehm $out/twin-malloc $out/microbench \$
  $out/artlox $out/artlox-bare
build peers: phony benchmarks $out/twin-java.jar $out/twin-go
build all: phony products man benchmarks $out/unit-tests $out/refusals $examples

build unit-test: run $out/unit-tests
  command_line = $out/unit-tests $(tests_that_fork)
build test: run all
  command_line = scripts/run-tests $out
build bench: run peers
  command_line = $out/artgc compare --peers all --rounds 9 --fresh -o $out/bench.json
build fuzz: run
  command_line = scripts/fuzz
build shapes: run $out/artgc
  command_line = $out/artgc shapes
build lint: run $out/generated/commit.h
  command_line = scripts/lint
build dist: run
  command_line = scripts/dist build/artheap-$VERSION.tar.gz
END
}

# A folder's time changes when a file in it comes or goes. The phony edges let a folder vanish.
emit_regeneration() {
  watched=". $(find_in "$LIBRARY_FOLDERS $CLIENT_FOLDERS" -type d | tr '\n' ' ')"
  cat <<END
rule configure
  command = ./configure --variant=$variant
  description = CONFIGURE $variant
  generator = 1
build $out/build.ninja: configure configure scripts/build-file.sh $watched
END
  for folder in $watched; do echo "build $folder: phony"; done
}

write_build_file() {
  variant=$1
  out=build/$variant
  mkdir -p "$out"
  {
    emit_rules
    emit_commit
    emit_library
    emit_programs
    emit_products
    if $cross; then
      emit_emulated_tests
    else
      emit_benchmarks
      emit_examples
      emit_unit_tests
      emit_native_targets
      [ "$variant" != fuzz ] || emit_fuzzers
      [ "$variant" != weak-memory ] || emit_weak_memory
    fi
    emit_regeneration
  } >"$scratch/build.ninja"
  if [ "$variant" = release ]; then
    ninja -f "$scratch/build.ninja" -t compdb cc >compile_commands.json
  fi
  # Last, so that it is newer than the root folder that it watches.
  touch "$scratch/build.ninja"
  mv "$scratch/build.ninja" "$out/build.ninja"
}
