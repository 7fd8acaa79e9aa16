#!/usr/bin/env bash
# Runs each fuzz target for five minutes, two at a time, and prints its runs and its coverage.
exec "$(dirname "$0")/../../tools/fuzz.sh" 300
