#!/bin/sh
# Claude Code runs this itself, from the fragment in settings.json, and gives the model what it prints.
echo "The session began at $(date '+%H:%M on %Y-%m-%d') in the project $CLAUDE_PROJECT_DIR."
