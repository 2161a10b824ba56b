"""Adds one to a counter under WATCH, with redis-py's asyncio client."""

import asyncio
import os

import redis.asyncio as redis


async def increment_counter(pipe: redis.client.Pipeline) -> None:
    count = int(await pipe.get("counter") or 0)
    pipe.multi()
    pipe.set("counter", count + 1)


async def main() -> None:
    async with redis.Redis.from_url(os.environ["REDIS_URL"]) as client:
        await client.transaction(increment_counter, "counter")


asyncio.run(main())
