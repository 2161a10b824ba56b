// Reads and writes the parts of the WebAssembly binary format that instrument.ts needs.

export const [I32, I64, F32, F64, VOID] = [0x7f, 0x7e, 0x7d, 0x7c, 0x40];

export const Op = {
  unreachable: 0x00, nop: 0x01, block: 0x02, loop: 0x03, if: 0x04, else: 0x05, end: 0x0b, br: 0x0c, brIf: 0x0d, brTable: 0x0e, return: 0x0f,
  call: 0x10, callIndirect: 0x11, drop: 0x1a, select: 0x1b, localGet: 0x20, localSet: 0x21, localTee: 0x22, globalGet: 0x23, globalSet: 0x24,
  firstLoad: 0x28, firstStore: 0x36, store8: 0x3a, lastStore: 0x3e, memorySize: 0x3f, const: 0x41, i64Const: 0x42, f32Const: 0x43, f64Const: 0x44,
  eqz: 0x45, ltS: 0x48, ltU: 0x49, add: 0x6a, sub: 0x6b, and: 0x71, shrU: 0x76, prefix: 0xfc,
  // An instruction with the prefix is numbered 0x100 plus its second byte.
  memoryCopy: 0x10a, memoryFill: 0x10b,
} as const;

/** Bytes, in arrays of any depth. */
export type Code = number | Uint8Array | Code[];

export interface FunctionType {
  params: number[];
  results: number[];
}

export interface Instruction {
  op: number;
  bytes: Uint8Array;
  /** An index, a memory offset or a block's result type. */
  immediate: number;
  labels?: number[];
  body?: Instruction[];
  elseBody?: Instruction[];
}

/** A function uses references, exceptions or another feature beyond plain numbers and memory. */
export class UnsupportedCodeError extends Error {}

/** Each row is the last opcode of a range, how many operands its instructions pop, and the type that they push. */
const NUMERIC_RANGES = [
  [0x28, 1, I32], [0x29, 1, I64], [0x2a, 1, F32], [0x2b, 1, F64], [0x2f, 1, I32], [0x35, 1, I64], [0x3e, 2, VOID], [0x41, 0, I32], [0x42, 0, I64],
  [0x43, 0, F32], [0x44, 0, F64], [0x45, 1, I32], [0x4f, 2, I32], [0x50, 1, I32], [0x66, 2, I32], [0x69, 1, I32], [0x78, 2, I32], [0x7b, 1, I64],
  [0x8a, 2, I64], [0x91, 1, F32], [0x98, 2, F32], [0x9f, 1, F64], [0xa6, 2, F64], [0xab, 1, I32], [0xb1, 1, I64], [0xb6, 1, F32], [0xbb, 1, F64],
  [0xbc, 1, I32], [0xbd, 1, I64], [0xbe, 1, F32], [0xbf, 1, F64], [0xc1, 1, I32], [0xc4, 1, I64], [0x103, 1, I32], [0x107, 1, I64], [0x10b, 3, VOID],
] as const;

export function getStackEffect(op: number): readonly [lastOp: number, popCount: number, pushedType: number] {
  return NUMERIC_RANGES.find(([lastOp]) => op <= lastOp)!;
}

export function isNumericType(type: number): boolean {
  return type >= F64 && type <= I32;
}

export class Reader {
  readonly bytes: Uint8Array;
  position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  readByte(): number {
    return this.bytes[this.position++]!;
  }

  /** Also skips a signed number. */
  readUnsigned(): number {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) value += ((byte = this.readByte()) & 0x7f) * scale;
    return value;
  }

  readSized(): Uint8Array {
    const length = this.readUnsigned();
    return this.bytes.subarray(this.position, (this.position += length));
  }

  readName(): string {
    return new TextDecoder().decode(this.readSized());
  }

  readVector<T>(readItem: () => T): T[] {
    return Array.from({ length: this.readUnsigned() }, readItem);
  }

  readValueType(): number {
    const type = this.readByte();
    if (type === 0x63 || type === 0x64) this.readUnsigned(); // a reference has a heap type
    return type;
  }

  /** Reads up to an end or an else, and leaves out unreachable code, whose operands have no types. */
  readSequence(): Instruction[] {
    const sequence: Instruction[] = [];
    for (let isReachable = true; ; ) {
      const instruction = this.#readInstruction();
      const { op } = instruction;
      if (op === Op.end || op === Op.else) return sequence;
      if (isReachable) sequence.push(instruction);
      if (op === Op.unreachable || op === Op.br || op === Op.brTable || op === Op.return) isReachable = false;
    }
  }

  #readInstruction(): Instruction {
    const start = this.position;
    let op = this.readByte();
    let immediate = 0;
    let labels, body, elseBody;
    if (op === Op.prefix) op = 0x100 + this.readUnsigned();
    if (op >= Op.block && op <= Op.if) {
      immediate = this.readByte();
      if (immediate !== VOID && !isNumericType(immediate)) throw new UnsupportedCodeError();
      body = this.readSequence();
      if (this.bytes[this.position - 1] === Op.else) elseBody = this.readSequence();
    } else if (op === Op.br || op === Op.brIf) {
      labels = [this.readUnsigned()];
    } else if (op === Op.brTable) {
      labels = [...this.readVector(() => this.readUnsigned()), this.readUnsigned()];
    } else if (op === Op.call || (op >= Op.localGet && op <= Op.globalSet) || op === Op.memorySize || op === Op.const || op === Op.i64Const || op === Op.memoryFill) {
      immediate = this.readUnsigned();
    } else if (op === Op.callIndirect || op === Op.memoryCopy) {
      immediate = this.readUnsigned();
      this.readUnsigned();
    } else if (op >= Op.firstLoad && op <= Op.lastStore) {
      this.readUnsigned();
      immediate = this.readUnsigned();
    } else if (op === Op.f32Const || op === Op.f64Const) {
      this.position += op === Op.f32Const ? 4 : 8;
    } else if (!(op <= Op.nop || op === Op.else || op === Op.end || op === Op.return || op === Op.drop || op === Op.select || (op >= Op.eqz && op <= 0xc4) || (op >= 0x100 && op <= 0x107))) {
      throw new UnsupportedCodeError();
    }
    return { op, bytes: this.bytes.subarray(start, this.position), immediate, labels, body, elseBody };
  }
}

export function encodeUnsigned(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...encodeUnsigned(value >>> 7)];
}

function encodeSigned(value: number): number[] {
  return value >= -0x40 && value < 0x40 ? [value & 0x7f] : [(value & 0x7f) | 0x80, ...encodeSigned(value >> 7)];
}

export function encodeConst(value: number): Code {
  return [Op.const, encodeSigned(value | 0)];
}

export function encodeIndexed(op: number, index: number): Code {
  return [op, encodeUnsigned(index)];
}

export function encodeVector(items: Code[]): Code {
  return [encodeUnsigned(items.length), items];
}

export function encodeSized(code: Code): Code {
  const bytes = flattenCode(code);
  return [encodeUnsigned(bytes.length), bytes];
}

export function flattenCode(code: Code): Uint8Array {
  const bytes: number[] = [];
  const append = (part: Code): void => {
    if (typeof part === "number") bytes.push(part);
    else for (const item of part) append(item);
  };
  append(code);
  return Uint8Array.from(bytes);
}
