#!/bin/sh
# What this prints is context for the model, at the start of a session and after a compaction.
git rev-parse --git-dir >/dev/null 2>&1 || exit 0

echo "Branch: $(git branch --show-current)"
echo "Recent commits:"
git log --oneline -n 5 2>/dev/null
echo "Changed files:"
git status --short | head -n 20
