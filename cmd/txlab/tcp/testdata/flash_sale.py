"""Usage: flash_sale.py PORT BUYERS. Each buyer tries for one item with redis-py's transaction helper."""
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import redis

port, buyers = map(int, sys.argv[1:])
client = redis.Redis(host="127.0.0.1", port=port)
everyone_has_read = threading.Barrier(buyers, timeout=60)


def shop(buyer):
    attempts = 0

    def buy(pipe):
        nonlocal attempts
        left = int(pipe.get("stock"))
        attempts += 1
        if attempts == 1:
            everyone_has_read.wait()
        pipe.multi()
        if left > 0:
            pipe.set("stock", left - 1)
            pipe.rpush("sold", buyer)

    client.transaction(buy, "stock")


with ThreadPoolExecutor(buyers) as pool:
    list(pool.map(shop, range(buyers)))
