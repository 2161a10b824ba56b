// Serves the requests of engine/python, in the page's worker and under Node. It keeps a tree of the interpreter's states, so
// that any of them can be resumed, and no program sees anything that another has done.
import { type Delta, Machine } from "./machine.ts";

/** When the snapshots take more than this, all but the current one are dropped, and the engine replays what it needs. */
const MAX_SNAPSHOT_BYTES = 128 << 20;
const SNAPSHOT_OVERHEAD_BYTES = 500;
/** More than the deltas of some hundred steps. */
const MAX_PATH_LENGTH = 500;
/** A snapshot costs as much as a step, so a chain of more steps than this, such as the test of a loop, stores one in so many. */
const SNAPSHOT_INTERVAL = 50;

interface Snapshot {
  parent?: Snapshot;
  depth: number;
  delta: Delta;
  response: string;
}

export class Interpreter {
  readonly #machine: Machine;
  readonly #root: Snapshot = { depth: 0, delta: new Int32Array(), response: "" };
  readonly #snapshots = new Map<string, Snapshot>();
  #current = this.#root;
  #snapshotBytes = 0;
  /** The state that the machine is in. Until it is stored, #current is an ancestor of it. */
  #lastRun: { id: string; response: string; isStored: boolean } | undefined;
  #chainLength = 0;

  private constructor(machine: Machine) {
    this.#machine = machine;
  }

  static async start(gzippedFile: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<Interpreter> {
    return new Interpreter(await Machine.start(await new Response(gzippedFile.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer()));
  }

  /**
   * A request is "FROM TO INPUT": the id of a state, which is empty for the initial one, and an id for the state that the input
   * leads to. The response is "STATUS FUEL OUTPUT" on one line, or "missing" if the state FROM has been dropped.
   */
  handleRequest(request: string): string {
    const [fromId = "", toId = ""] = request.split(" ", 2);
    const continuesLastRun = fromId === this.#lastRun?.id;
    if (!continuesLastRun) this.#storeLastRun();
    const known = this.#snapshots.get(toId);
    if (known) return known.response;
    if (!continuesLastRun) {
      const parent = fromId ? this.#snapshots.get(fromId) : this.#root;
      if (!parent) return "missing";
      this.#moveTo(parent);
      this.#chainLength = 0;
    }
    const { status, fuelUsed, output } = this.#machine.run(request.slice(fromId.length + toId.length + 2));
    if (status !== "suspended") this.#machine.rollBack();
    const response = `${status} ${fuelUsed} ${output.replace(/[\r\n]/g, " ")}`;
    this.#lastRun = { id: toId, response, isStored: false };
    if (++this.#chainLength < SNAPSHOT_INTERVAL || this.#chainLength % SNAPSHOT_INTERVAL === 0) this.#storeLastRun();
    return response;
  }

  #storeLastRun(): void {
    if (!this.#lastRun || this.#lastRun.isStored) return;
    const { id, response } = this.#lastRun;
    this.#lastRun.isStored = true;
    this.#current = { parent: this.#current, depth: this.#current.depth + 1, delta: this.#machine.commit(), response };
    const isFull = this.#snapshotBytes > MAX_SNAPSHOT_BYTES;
    if (isFull) {
      this.#snapshots.clear();
      this.#snapshotBytes = 0;
    }
    if (isFull || this.#current.depth > MAX_PATH_LENGTH) this.#attachToRoot();
    this.#snapshots.set(id, this.#current);
    this.#snapshotBytes += SNAPSHOT_OVERHEAD_BYTES + this.#current.delta.byteLength + response.length;
  }

  #moveTo(target: Snapshot): void {
    // XOR is commutative, so the deltas on both sides of the common ancestor apply in any order.
    for (let [a, b] = [this.#current, target]; a !== b; a = a.parent!) {
      if (a.depth < b.depth) [a, b] = [b, a];
      this.#machine.applyDelta(a.delta);
    }
    this.#current = target;
  }

  /** Bounds the time to move between two states, and lets the current one outlive its ancestors. */
  #attachToRoot(): void {
    const deltas: Delta[] = [];
    for (let snapshot = this.#current; snapshot.parent; snapshot = snapshot.parent) deltas.push(snapshot.delta);
    Object.assign(this.#current, { parent: this.#root, depth: 1, delta: this.#machine.mergeDeltas(deltas) });
  }
}
