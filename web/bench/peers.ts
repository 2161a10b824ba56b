// The wasm engine beside js-redis-server and ioredis-mock, in one Node process, taking turns. Every reply is checked.
// An argument runs only the rows whose names contain it.
import { type Client, connectAll } from "./clients.ts";
import { formatFigure, computeMedian, printTable } from "./support.ts";
import { populateCommands, luaLoop, type Workload, workloads } from "./workloads.ts";

const ROUNDS = 7;
const ROUND_MS = 150;
/** The clock is read about this often, whatever a turn costs. */
const CLOCK_READ_INTERVAL_MS = 2;

/** One client at one workload. It keeps count of its turns from round to round. */
class Runner {
  readonly client: Client;
  readonly rates: number[] = [];
  failure = "";
  readonly #workload: Workload;
  #iterationCount = 0;

  constructor(client: Client, workload: Workload) {
    this.client = client;
    this.#workload = workload;
  }

  async prepare(): Promise<void> {
    await this.client.clear();
    await this.client.batch([...populateCommands, ...(this.#workload.setupCommands ?? [])]);
  }

  /** Gives calls a second. */
  async runRound(): Promise<number> {
    const [start, firstIteration] = [performance.now(), this.#iterationCount];
    let elapsed = 0;
    for (let stride = 1; elapsed < ROUND_MS; stride = Math.ceil((CLOCK_READ_INTERVAL_MS * (this.#iterationCount - firstIteration)) / elapsed)) {
      for (const end = this.#iterationCount + stride; this.#iterationCount < end; this.#iterationCount++) {
        const actual = String(await this.#workload.runIteration(this.client, this.#iterationCount));
        const expected = this.#workload.getExpectedReply(this.#iterationCount);
        if (typeof expected === "string" ? actual !== expected : !expected.test(actual)) throw new Error(`answered ${actual.slice(0, 40)}`);
      }
      elapsed = performance.now() - start;
    }
    return ((this.#iterationCount - firstIteration) * (this.#workload.callsPerIteration ?? 1) * 1000) / elapsed;
  }
}

/** A peer that gives a wrong reply drops out of the row. Ours ends the benchmark. */
async function measureWorkload(clients: Client[], workload: Workload): Promise<Runner[]> {
  const runners = clients.map((client) => new Runner(client, workload));
  for (let round = -1; round < ROUNDS; round++) {
    for (const runner of runners.filter(({ failure }) => !failure)) {
      try {
        if (round < 0) await runner.prepare();
        const rate = await runner.runRound();
        if (round >= 0) runner.rates.push(rate); // the first round warms up
      } catch (error) {
        if (runner === runners[0]) throw new Error(`txlab failed at ${workload.name}`, { cause: error });
        runner.failure = `fails: ${error instanceof Error ? error.message : String(error)}`;
      }
    }
  }
  return runners;
}

/** The median over the rounds of our rate to the faster of some peers' in that round. */
function computeSpeedup([txlabRunner, ...peers]: Runner[], peerName?: string): number {
  const comparedPeers = peers.filter(({ client, failure }) => !failure && (!peerName || client.name === peerName));
  return computeMedian((txlabRunner?.rates ?? []).map((rate, round) => rate / Math.max(...comparedPeers.map(({ rates }) => rates[round] ?? 0))));
}

function formatVerdict(speedup: number, target: number, baselineName: string): string {
  return `${target}x ${baselineName}: ${speedup >= target ? "met" : "MISSED"}, at ${formatFigure(speedup)}x`;
}

const clients = await connectAll();
const names = clients.map(({ name }) => name);
const isSelected = ({ name }: Workload) => name.includes(process.argv[2] ?? "");
const [rows, ratios]: [string[][], number[]] = [[], []];
for (const workload of workloads.filter(isSelected)) {
  const runners = await measureWorkload(clients, workload);
  const [target, peer] = workload.target ?? [];
  ratios.push(computeSpeedup(runners));
  rows.push([
    workload.name,
    ...runners.map(({ failure, rates }) => failure || formatFigure(computeMedian(rates))),
    `${formatFigure(computeSpeedup(runners))}x`,
    target ? formatVerdict(computeSpeedup(runners, peer), target, peer ?? "the faster peer") : "",
  ]);
}
const mean = Math.exp(ratios.reduce((sum, value) => sum + Math.log(value), 0) / ratios.length);
rows.push(["Geometric mean", "", "", "", `${formatFigure(mean)}x`, formatVerdict(mean, 2, "the faster peer")]);
printTable(`Calls a second in Node ${process.versions.node}, on 10,000 keys`, ["Work", ...names, "To the faster peer", "Target"], rows);

if (isSelected(luaLoop)) {
  const runners = await measureWorkload(clients, luaLoop);
  const times = runners.map(({ failure, rates }) => failure || `${formatFigure(1000 / computeMedian(rates))} ms`);
  printTable("Lua alone", ["Work", ...names, "Target"], [[luaLoop.name, ...times, formatVerdict(computeSpeedup(runners, "ioredis-mock"), 1, "ioredis-mock")]]);
}
process.exit(0); // the peers keep timers
