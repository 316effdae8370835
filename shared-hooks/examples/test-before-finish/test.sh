#!/bin/sh
# Runs the project's tests if the work tree has changes. On a failure, the model reads the end of their output.
test -n "$(git status --porcelain 2>/dev/null)" || exit 0

if test -f Cargo.toml; then
  set -- cargo test --quiet
elif test -f go.mod; then
  set -- go test ./...
elif test -f package.json; then
  set -- npm run --if-present --silent test
elif test -f pyproject.toml; then
  set -- python3 -m pytest --quiet
else
  exit 0
fi

output=$("$@" 2>&1) && exit 0
printf '`%s` fails:\n%s\n' "$*" "$(printf '%s\n' "$output" | tail -n 40)" >&2
exit 2
