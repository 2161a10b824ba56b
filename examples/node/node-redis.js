// Adds one to a counter under WATCH, with node-redis.
import { createClient, WatchError } from "redis";

const client = await createClient({ url: process.env.REDIS_URL })
  .on("error", () => {})
  .connect();
for (;;) {
  await client.watch("counter");
  const count = Number(await client.get("counter"));
  try {
    await client.multi().set("counter", count + 1).exec();
    break;
  } catch (error) {
    if (!(error instanceof WatchError)) throw error;
  }
}
await client.close();
