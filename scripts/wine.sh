#!/bin/sh
# Runs a Windows program under Wine. Debian's Wine server leaves as soon as it has no program, and drops one that starts
# at that moment. So this first starts a server that waits a while, which does nothing if one is running.
wineserver -p20 < /dev/null > /dev/null 2>&1
exec wine "$@"
