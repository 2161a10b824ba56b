// Adds one to a counter under npm's redlock, or gives up. A stall can outlast the lease.
import Redis from "ioredis";
import Redlock from "redlock";

const client = new Redis(process.env.REDIS_URL);
const redlock = new Redlock([client], { retryCount: 0 });
const lock = await redlock.acquire(["lock"], 1000).catch(() => undefined);
if (lock) {
  await client.set("counter", Number(await client.get("counter")) + 1);
  await lock.unlock().catch(() => {});
}
console.log(Boolean(lock));
await client.quit();
