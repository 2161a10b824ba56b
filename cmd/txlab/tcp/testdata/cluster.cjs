// Usage: cluster.cjs PORT. Uses a cluster of one node through ioredis's Cluster.
const { Cluster } = require("ioredis");

async function main() {
  const client = new Cluster([{ host: "127.0.0.1", port: Number(process.argv[2]) }]);
  await client.set("b", 2);
  const replies = await client.multi().incr("{a}n").incr("a").exec();
  console.log(JSON.stringify(replies), await client.get("b"), await client.mget("a", "b").catch((error) => error.message));
  await client.quit();
}

main();
