// Usage: flash_sale.cjs PORT BUYERS. Each buyer tries for one item on an ioredis connection of its own.
const Redis = require("ioredis");

const [port, buyers] = process.argv.slice(2).map(Number);

async function look(client) {
  await client.watch("stock");
  return Number(await client.get("stock"));
}

async function buy(client, buyer, left) {
  while (left > 0 && !(await client.multi().set("stock", left - 1).rpush("sold", buyer).exec())) {
    left = await look(client);
  }
  await client.quit();
}

const clients = Array.from({ length: buyers }, () => new Redis(port, "127.0.0.1"));
// Everyone reads before anyone buys, so the first round is sure to conflict.
Promise.all(clients.map(look)).then((seen) => Promise.all(clients.map((client, i) => buy(client, i, seen[i]))));
