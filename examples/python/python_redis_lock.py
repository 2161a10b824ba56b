"""Adds one to a counter under python-redis-lock, whose waiters block in BLPOP."""

import os

import redis
import redis_lock

client = redis.Redis.from_url(os.environ["REDIS_URL"])
with redis_lock.Lock(client, "counter", expire=2):
    client.set("counter", int(client.get("counter") or 0) + 1)
