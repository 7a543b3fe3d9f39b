#!/bin/sh
# Runs one package's test binary for `go test -exec`. A test that panics or exits takes the binary with it, so this starts
# it again on the tests that had no turn.
log=$(mktemp) || exit
trap 'rm -f "$log" "$log.status"' EXIT

attempt() {
  { "$@" 2>&1; echo $? >"$log.status"; } | tee -a "$log"
  read -r status <"$log.status"
  # A binary that comes to its end says so. One that timed out would make us wait again.
  [ "$status" != 0 ] && ! grep -q -E '^.?FAIL$|^panic: test timed out' "$log"
}

# The listed tests, without those that have had their turn. A parallel test that was still waiting has not.
remaining() {
  printf '%s\n' "$listed" | awk '
    NR == FNR {
      if (/^.?=== (RUN|CONT) /) had[$3] = 1
      if (/^.?=== PAUSE /) delete had[$3]
      next
    }
    /^(Test|Example|Fuzz)[^ ]*$/ && !had[$0] { printf "%s%s", bar, $0; bar = "|" }' "$log" -
}

attempt "$@" || exit "$status"

tests=.
for word; do
  case $word in -test.run=*) tests=${word#*=} ;; esac
done
subtests=${tests#"${tests%%/*}"}
listed=$("$@" "-test.list=${tests%%/*}" 2>/dev/null)

before=
while rest=$(remaining) && [ -n "$rest" ] && [ "$rest" != "$before" ]; do
  before=$rest
  attempt "$@" "-test.run=^($rest)\$$subtests" || break
done
exit 1
