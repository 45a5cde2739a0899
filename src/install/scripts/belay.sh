#!/bin/sh
# Belay's command line. Belay rewrites this file.
for runtime in @EXECUTABLES@ node; do
  runtime=$(command -v "$runtime") && [ -x "$runtime" ] || continue
  export BELAY_HOME=@HOME@ ELECTRON_RUN_AS_NODE=1
  exec "$runtime" @BIN@/cli.js "$@"
done
echo @COMPLAINT@ >&2
exit 1
