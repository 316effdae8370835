"""Runs the usual formatter for the file that was written, if that formatter is installed."""

import json
import pathlib
import shutil
import subprocess
import sys

FORMATTERS = {
    ".go": ["gofmt", "-w"],
    ".py": ["ruff", "format", "--quiet"],
    ".rs": ["rustfmt", "--edition", "2024"],
    ".sh": ["shfmt", "-w"],
    ".tf": ["terraform", "fmt"],
}
FORMATTERS.update(dict.fromkeys([".css", ".js", ".jsx", ".ts", ".tsx"], ["node_modules/.bin/prettier", "--write"]))

path = pathlib.Path(json.load(sys.stdin)["tool_input"]["file_path"])
formatter = FORMATTERS.get(path.suffix)
if formatter and shutil.which(formatter[0]):
    sys.exit(subprocess.run([*formatter, path], stdout=subprocess.DEVNULL).returncode)
