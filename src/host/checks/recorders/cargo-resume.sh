#!/bin/sh
# Runs one target's test binary as Cargo's runner. A test that aborts takes the binary with it, so this runs the tests one
# at a time, and starts the binary again on those that had no turn.
log=$(mktemp) || exit
trap 'rm -f "$log"' EXIT
binary=$1
shift

"$binary" "$@" >"$log" 2>&1
status=$?
# It came to its end, or has a harness of its own.
if grep -q '^test result: ' "$log" || ! grep -q -E '^running [0-9]+ tests?$' "$log"; then
  cat "$log"
  exit "$status"
fi

rest=$("$binary" "$@" --list --format terse | sed -n 's/: test$//p')
# The names take the place of the filters.
ignored=
for word; do
  case $word in --ignored | --include-ignored) ignored=$word ;; esac
done

set -f
while [ -n "$rest" ]; do
  "$binary" $ignored --test-threads=1 --exact $rest >"$log" 2>&1
  if grep -q '^test result: ' "$log"; then
    cat "$log"
    break
  fi
  # The last test that began is the one that aborted.
  begun=$(sed -n 's/^test \([^ ]*\).* \.\.\. .*/\1/p' "$log")
  [ -n "$begun" ] || { cat "$log"; exit 101; }
  awk -v last="${begun##*
}" '$1 == "test" && $2 == last { sub(/ \.\.\. /, " ... FAILED\n") } { print }' "$log"
  rest=$(printf '%s\n' "$rest" | grep -v -x -F "$begun")
done
[ -n "$rest" ] || echo "test result: FAILED. A test aborted."
exit 101
