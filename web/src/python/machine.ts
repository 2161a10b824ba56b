// CPython as scripts/python has instrumented it: it runs on fuel until it waits for input, and every change to it can be undone.
import { CARD_SHIFT, HEADER_FIELDS, MEMORY_BYTES } from "./layout.ts";
import { createImports } from "./system.ts";

/** The loop iterations in the interpreter's C code that one run may take. A bytecode instruction takes at least one. */
const MAX_FUEL = 20_000_000;
const ABORT_REPORT_FUEL = 2_000_000;
const WORDS_PER_CARD = 1 << (CARD_SHIFT - 2);

type Header = Record<(typeof HEADER_FIELDS)[number], number>;

interface Exports extends Record<"unwinding" | "rewinding" | "fuel", WebAssembly.Global> {
  memory: WebAssembly.Memory;
  __indirect_function_table: WebAssembly.Table;
  emscripten_stack_init(): void;
  PyRun_SimpleString(address: number): number;
}

/** Pairs of a word's index and the XOR of its two values, so that one delta leads either way. A negative index is a global's. */
export type Delta = Int32Array;

export interface RunResult {
  /** engine/python knows these words. */
  status: "suspended" | "outOfFuel" | "stackOverflow" | "trapped";
  fuelUsed: number;
  output: string;
}

// These two are the hot loops of a commit. As small functions they are optimized early.
function findNonZero(values: Int32Array, start: number): number {
  let index = start;
  for (const end = values.length - 3; index < end && (values[index]! | values[index + 1]! | values[index + 2]! | values[index + 3]!) === 0; ) index += 4;
  while (index < values.length && values[index] === 0) index++;
  return index;
}

function commitCard(card: number, words: Int32Array, committedWords: Int32Array, delta: number[]): void {
  // A store marks the card of its last byte, and may start two words before that card.
  for (let index = Math.max(0, card * WORDS_PER_CARD - 2), end = (card + 1) * WORDS_PER_CARD; index < end; index++) {
    const difference = words[index]! ^ committedWords[index]!;
    if (difference === 0) continue;
    delta.push(index, difference);
    committedWords[index] = words[index]!;
  }
}

export class Machine {
  #exports!: Exports;
  #globals: WebAssembly.Global[] = [];
  #words = new Int32Array();
  /** One byte for each card of memory, which is not 0 if that may have been written since the last commit. */
  #cards = new Uint8Array();
  readonly #committedWords = new Int32Array(MEMORY_BYTES / 4);
  #committedGlobals: number[] = [];
  #input = new Uint8Array();
  #output = "";
  readonly #header: Header;
  readonly #decoder = new TextDecoder();

  private constructor(header: Header) {
    this.#header = header;
  }

  /** Takes the decompressed file, and runs the interpreter until it waits for a program. */
  static async start(file: ArrayBuffer): Promise<Machine> {
    const fields = new Int32Array(file, 0, HEADER_FIELDS.length);
    const header = Object.fromEntries(HEADER_FIELDS.map((name, index) => [name, fields[index]])) as Header;
    const machine = new Machine(header);
    const module = await WebAssembly.compile(new Uint8Array(file, fields.byteLength, header.moduleBytes));
    await machine.#instantiate(module, new Uint8Array(file, fields.byteLength + header.moduleBytes));
    return machine;
  }

  async #instantiate(module: WebAssembly.Module, image: Uint8Array): Promise<void> {
    const functions: ((...args: number[]) => unknown)[] = [];
    const instance = await WebAssembly.instantiate(module, createImports(module, {
      getBytes: (address, length) => this.#getBytes(address >>> 0, length >>> 0),
      readChannel: (buffer) => this.#readInput(buffer),
      writeChannel: (bytes) => (this.#output = this.#decoder.decode(bytes)),
      getFunction: (index) => (functions[index] ??= this.#exports.__indirect_function_table.get(index)),
    }));
    this.#exports = instance.exports as unknown as Exports;
    this.#globals = Object.entries(instance.exports).flatMap(([name, value]) => (name.startsWith("state") ? [value as WebAssembly.Global] : []));
    const { buffer } = this.#exports.memory;
    [this.#words, this.#cards] = [new Int32Array(buffer, 0, MEMORY_BYTES / 4), new Uint8Array(buffer, MEMORY_BYTES)];
    for (const target of [buffer, this.#committedWords.buffer]) new Uint8Array(target).set(image);
    this.#exports.emscripten_stack_init();
    this.#enter(this.#header.mainAddress, MAX_FUEL, false);
    this.commit();
  }

  /** Resumes the interpreter with a line of input. After any status but the first, it can only be rolled back. */
  run(input: string): RunResult {
    this.#input = new TextEncoder().encode(`${input}\n`);
    const { fuel, unwinding } = this.#exports;
    let status: RunResult["status"] = "trapped";
    try {
      this.#enter(this.#header.mainAddress, MAX_FUEL, true);
      if (unwinding.value) status = "suspended";
    } catch (error) {
      // Firefox has an InternalError for it.
      if (fuel.value < 0) status = "outOfFuel";
      else if (error instanceof Error && /call stack|recursion/.test(error.message)) status = "stackOverflow";
    }
    const fuelUsed = MAX_FUEL - fuel.value;
    if (status !== "suspended") this.#reportAbort();
    return { status, fuelUsed, output: this.#output };
  }

  #reportAbort(): void {
    this.#input = new Uint8Array();
    try {
      this.#enter(this.#header.abortAddress, ABORT_REPORT_FUEL, false);
    } catch {
      // The trap has left the heap inconsistent, so the program's line stays unknown.
    }
  }

  #enter(sourceAddress: number, fuel: number, isRewinding: boolean): void {
    const exports = this.#exports;
    [exports.fuel.value, exports.unwinding.value, exports.rewinding.value, this.#output] = [fuel, 0, Number(isRewinding), ""];
    exports.PyRun_SimpleString(sourceAddress);
  }

  #readInput(buffer: Uint8Array): number {
    const chunk = this.#input.subarray(0, buffer.length);
    this.#exports.rewinding.value = 0;
    if (this.#input.length === 0) this.#exports.unwinding.value = -1;
    buffer.set(chunk);
    this.#input = this.#input.subarray(chunk.length);
    return chunk.length;
  }

  #getBytes(address: number, length: number): Uint8Array {
    if (address + length > MEMORY_BYTES) throw new WebAssembly.RuntimeError("a system call's buffer is out of bounds");
    this.#cards.fill(1, address >> CARD_SHIFT, ((address + length) >> CARD_SHIFT) + 1);
    return new Uint8Array(this.#words.buffer, address, length);
  }

  /** Returns what has changed since the last commit. */
  commit(): Delta {
    const cardGroups = new Int32Array(this.#cards.buffer, this.#cards.byteOffset);
    const delta: number[] = [];
    for (let group = findNonZero(cardGroups, 0); group < cardGroups.length; group = findNonZero(cardGroups, group + 1)) {
      for (let card = 4 * group; card < 4 * group + 4; card++) {
        if (this.#cards[card] !== 0) commitCard(card, this.#words, this.#committedWords, delta);
      }
      cardGroups[group] = 0;
    }
    const globals = this.#globals.map(({ value }) => value as number);
    for (const [index, value] of globals.entries()) delta.push(~index, value ^ (this.#committedGlobals[index] ?? 0));
    this.#committedGlobals = globals;
    return new Int32Array(delta);
  }

  /** Undoes or redoes a delta. Nothing may be uncommitted. */
  applyDelta(delta: Delta): void {
    const [words, committedWords] = [this.#words, this.#committedWords];
    for (let offset = 0; offset < delta.length; offset += 2) {
      const index = delta[offset]!;
      if (index >= 0) words[index] = committedWords[index]! ^= delta[offset + 1]!;
      else this.#globals[~index]!.value = this.#committedGlobals[~index]! ^= delta[offset + 1]!;
    }
  }

  /** Undoes deltas that lead to the current state, redoes them as one, and returns that. */
  mergeDeltas(deltas: Delta[]): Delta {
    for (const delta of deltas) {
      for (let offset = 0; offset < delta.length; offset += 2) {
        const index = delta[offset]!;
        if (index < 0) {
          this.#committedGlobals[~index]! ^= delta[offset + 1]!;
        } else {
          this.#committedWords[index]! ^= delta[offset + 1]!;
          this.#cards[index >> (CARD_SHIFT - 2)] = 1;
        }
      }
    }
    return this.commit();
  }

  /** Discards what is uncommitted. */
  rollBack(): void {
    for (let card = 0; (card = this.#cards.indexOf(1, card)) >= 0; card++) {
      const start = Math.max(0, card * WORDS_PER_CARD - 2);
      this.#words.set(this.#committedWords.subarray(start, (card + 1) * WORDS_PER_CARD), start);
    }
    this.#cards.fill(0);
    for (const [index, global] of this.#globals.entries()) global.value = this.#committedGlobals[index];
  }
}
