// Adds one to a counter with INCR. After a lost reply, ioredis reconnects and sends the command again.
import Redis from "ioredis";

const client = new Redis(process.env.REDIS_URL);
await client.incr("counter");
await client.quit();
