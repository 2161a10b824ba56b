"""Usage: cluster.py PORT. Uses a cluster of one node through redis-py's RedisCluster."""
import sys

from redis.cluster import RedisCluster

client = RedisCluster(host="127.0.0.1", port=int(sys.argv[1]))
client.mset_nonatomic({"a": 1, "b": 2})
with client.pipeline(transaction=True) as pipe:
    pipe.watch("{a}n")
    pipe.multi()
    pipe.incr("{a}n")
    pipe.incr("a")
    pipe.execute()
client.register_script("return redis.call('incr', KEYS[1])")(keys=["b"])
print(sorted(key.decode() for key in client.scan_iter()), client.get("a"), client.get("b"))
