#!/bin/sh
# Adds one to a counter under a lock with a random token, or gives up.
set -e
call() { redis-cli -u "$REDIS_URL" "$@"; }

token=$(od -An -N8 -tx1 /dev/urandom | tr -d ' ')
[ "$(call SET lock "$token" NX PX 1000)" = OK ] || { echo false; exit; }
count=$(call GET counter)
call SET counter $((count + 1))
call DELEX lock IFEQ "$token"
echo true
