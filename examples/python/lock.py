"""Adds one to a counter under redis-py's Lock. A stall can outlast the lease."""

import os

import redis

client = redis.Redis.from_url(os.environ["REDIS_URL"])
with client.lock("lock", timeout=1, sleep=0.5):
    client.set("counter", int(client.get("counter") or 0) + 1)
