"""Ten lessons' clients, with redis-py: python lessons.py LESSON. Each does what the lesson's Lua does."""

import json
import os
import sys

import redis

client = redis.Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)


def take_ticket() -> int:
    number = int(client.get("ticket")) + 1
    client.set("ticket", number)
    return number


def report_calls() -> int:
    calls = client.get("calls")
    client.set("calls", 0)
    return int(calls)


def transfer_money() -> bool:
    client.decrby("余额:小明", 30)
    client.incrby("余额:小红", 30)
    return True


def withdraw_cash() -> str:
    if int(client.get("balance")) < 70:
        return "refused"
    client.pipeline().decrby("balance", 70).incrby("cash", 70).execute()
    return "paid"


def buy_without_watch() -> str:
    stock = int(client.get("stock"))
    if stock == 0:
        return "sold out"
    client.pipeline().set("stock", stock - 1).incr("orders").execute()
    return "bought"


def buy_under_watch() -> str:
    def buy_item(pipe: redis.client.Pipeline) -> str:
        stock = int(pipe.get("stock"))
        if stock == 0:
            return "sold out"
        pipe.multi()
        pipe.set("stock", stock - 1).incr("orders")
        return "bought"

    return client.transaction(buy_item, "stock", value_from_callable=True)


def list_item() -> str:
    if not client.sismember("inventory:ana", "lamp"):
        return "not mine"
    client.pipeline().srem("inventory:ana", "lamp").zadd("market", {"lamp:ana": 30}).execute()
    return "listed"


def replace_session() -> str:
    client.pipeline(transaction=False).hdel("sessions", "old").hset("sessions", "new", "ana").set("token:ana", "new").execute()
    return "new"


def limit_rate() -> str:
    count = client.incr("rate:ana")
    if count == 1:
        client.expire("rate:ana", 60)
    return "slow down" if count > 2 else "served"


def take_job() -> str:
    job = client.lpop("queue")
    if job is None:
        return "idle"
    client.hincrby("paid", job, 1)
    return job


PROGRAMS = {
    "lost-update": take_ticket,
    "one-step": report_calls,
    "transfer": transfer_money,
    "overdraft": withdraw_cash,
    "flash-sale": buy_without_watch,
    "optimistic": buy_under_watch,
    "market-list": list_item,
    "not-atomic": replace_session,
    "rate-limiter": limit_rate,
    "lost-job": take_job,
}
print(json.dumps(PROGRAMS[sys.argv[1]]()))
