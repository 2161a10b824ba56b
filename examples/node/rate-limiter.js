// Takes one point from a limit of one a minute, with rate-limiter-flexible.
import Redis from "ioredis";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";

const storeClient = new Redis(process.env.REDIS_URL);
try {
  await new RateLimiterRedis({ storeClient, points: 1, duration: 60 }).consume("user");
  console.log("allowed");
} catch (rejection) {
  if (!(rejection instanceof RateLimiterRes)) throw rejection;
  console.log("limited");
}
await storeClient.quit();
