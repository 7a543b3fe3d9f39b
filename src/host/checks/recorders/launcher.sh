#!/bin/sh
# Stands first on a check's PATH as `go`, `cargo`, `node` and `pytest`, and starts the real program.
# See `recording.ts` for what a recorder must do.
name=${0##*/}
bin=${0%/*}
folder=${bin%/*}
program=$(PATH=${PATH#*"$bin:"} command -v "$name") || { echo "$name: not found" >&2; exit 127; }
[ -z "$TEAM_RELAY_IN_RUNNER" ] || exec "$program" "$@"

# A script such as `NODE_OPTIONS=--experimental-vm-modules jest` has dropped the recorder.
case $name in
node)
  case $NODE_OPTIONS in *"$folder"*) ;; *) export NODE_OPTIONS="--require \"$folder/node.cjs\" $NODE_OPTIONS" ;; esac
  exec "$program" "$@" ;;
pytest)
  case $PYTHONPATH in *"$folder"*) ;; *) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$folder" ;; esac
  exec "$program" "$@" ;;
esac

# Build scripts are run again when the PATH differs from that of their last run.
case $PATH in *"$bin:"*) PATH=${PATH%%"$bin:"*}${PATH#*"$bin:"} ;; esac

# Prints what `go test` does without -v: the logs of failing tests only.
without_go_verbosity() {
  awk '
    /^=== (RUN|PAUSE|CONT|NAME) / { test = $3; next }
    /^ *--- FAIL: / { print; printf "%s", logs[$3] }
    /^ *--- (PASS|FAIL|SKIP): / { delete logs[$3]; test = ""; next }
    /^PASS$/ { next }
    test != "" && /^    / { logs[test] = logs[test] $0 "\n"; next }
    { print; fflush() }
    END { for (test in logs) printf "%s:\n%s", test, logs[test] }'
}

without_passing_rust_tests() {
  grep -v -E '^test .* \.\.\. ok$|^ +(Compiling|Finished) '
}

# Runs the program with these arguments, keeps its output, and shows it through $filter.
run() {
  { "$program" "$@" 2>&1; echo $? >"$output.status"; } | tee "$output" | $filter
}

# A Go test that began and never ended, or that panicked, has kept the rest of its package from running.
go_has_crashed() {
  awk '/=== RUN / { open++ } /--- (PASS|FAIL|SKIP): / { open-- } /(^|"Output":")panic: / { panic = 1 }
    /panic: test timed out/ { late = 1 } END { exit late || !(open > 0 || panic) }' "$output"
}

# A Rust target that began its tests and gave no result has lost the rest of them.
cargo_has_crashed() {
  [ "$(grep -c -E '^running [0-9]+ tests?$' "$output")" -gt "$(grep -c '^test result: ' "$output")" ]
}

record() {
  export TEAM_RELAY_IN_RUNNER=1
  output=$folder/results/$(date +%s)-$$.$name
  printf '\033]team-relay;begin;%s\007' $$ >&2
  run "$@"
  read -r status <"$output.status"
  if [ "$name" = go ] && [ "$status" != 0 ] && go_has_crashed; then
    echo "A test crashed. Team Relay runs the tests again, and goes on after each crash." >&2
    shift
    run test -exec "sh '$folder/go-resume.sh'" "$@"
  elif [ "$name" = cargo ] && [ "$status" != 0 ] && cargo_has_crashed; then
    echo "A test crashed. Team Relay runs the tests again, and goes on after each crash." >&2
    # Before these arguments, only a toolchain may stand.
    toolchain=
    case $1 in +*) toolchain=$1; shift ;; esac
    run $toolchain --config "target.'cfg(all())'.runner = ['sh', '$folder/cargo-resume.sh']" "$@"
  fi
  [ "$status" = 0 ] || grep -q -E "$failure" "$output" || exit "$status"
  if [ "$status" != 0 ] && [ -z "$TURBO_HASH" ]; then
    echo "Some tests failed. Team Relay lets the rest of the check run." >&2
    status=0
  fi
  printf '\033]team-relay;end;%s\007' $$ >&2
  exit "$status"
}

case "$name $* " in
*" -c "* | *" -list"* | *" --list "* | *" -fuzz"* | *" --no-run "* | *" --message-format"*) ;;
"go test "*)
  failure='^FAIL[[:space:]]|"Action":"fail"'
  filter=without_go_verbosity
  case " $* $GOFLAGS " in *" -v "* | *" -v=true "* | *" -json "*) filter=cat ;; esac
  shift
  for word; do
    shift
    [ "$word" = -failfast ] || set -- "$@" "$word"
  done
  # This flag must come first.
  [ "$1" != -C ] || { cd "$2" && shift 2; } || exit
  only=$TEAM_RELAY_ONLY_GO_TESTS
  unset TEAM_RELAY_ONLY_GO_TESTS
  record test -v ${only:+"-run=$only"} "$@" ;;
"cargo test "* | "cargo t "* | "cargo +"*" test "*)
  failure='^error: (doc)?test failed'
  filter=cat
  added=--no-fail-fast
  for word; do
    shift
    case $word in
    -q | --quiet) filter=without_passing_rust_tests ;;
    --no-fail-fast) ;;
    test | t) set -- "$@" "$word" $added; added= ;;
    *) set -- "$@" "$word" ;;
    esac
  done
  record "$@" ;;
esac
exec "$program" "$@"
