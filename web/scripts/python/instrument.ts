// Turns Pyodide's CPython into a module whose whole state is its memory and a few globals, which src/python/machine.ts can
// suspend, roll back and meter. Functions that handle JavaScript values or C++ exceptions become traps.
import { CARD_SHIFT, MEMORY_BYTES, SUSPENDING_IMPORTS } from "../../src/python/layout.ts";
import { type ModuleContext, rewriteFunction } from "./rewrite-function.ts";
import {
  type Code, encodeConst, encodeIndexed, encodeSized, encodeUnsigned, encodeVector, F32, F64, flattenCode, type FunctionType, I32, I64, type Instruction,
  isNumericType, Op, Reader, UnsupportedCodeError, VOID,
} from "./wasm-binary.ts";

const Section = { custom: 0, type: 1, import: 2, function: 3, memory: 5, global: 6, export: 7, start: 8, code: 10, data: 11, dataCount: 12 };
const [FUNCTION_KIND, GLOBAL_KIND] = [0, 3];
const PAGE_BYTES = 1 << 16;
const KEPT_EXPORTS = ["memory", "__indirect_function_table", "emscripten_stack_init", "PyRun_SimpleString"];
const VALUE_TYPES = [I32, I64, F32, F64];
/** The value type and the size of each store instruction, from Op.firstStore on. */
const STORES = [[I32, 4], [I64, 8], [F32, 4], [F64, 8], [I32, 1], [I32, 2], [I64, 1], [I64, 2], [I64, 4]] as const;
/** A copy or a fill uses one unit of fuel for each 2 ** BULK_FUEL_SHIFT bytes. */
const BULK_FUEL_SHIFT = 6;

interface Helper extends FunctionType {
  name: string;
  code: Code;
}

/** The card table ends where the memory does, so a store into the table itself traps when its card is marked. */
function createHelpers(stackPointer: number, fuel: number, callHelper: ModuleContext["callHelper"]): Helper[] {
  const [first, second, third] = [0, 1, 2].map((index) => encodeIndexed(Op.localGet, index)) as [Code, Code, Code];
  const toCard = [encodeConst(CARD_SHIFT), Op.shrU];
  const getStackPointer = encodeIndexed(Op.globalGet, stackPointer);
  const addToGlobal = (global: number, op: number, amount: Code) => [encodeIndexed(Op.globalGet, global), amount, op, encodeIndexed(Op.globalSet, global)];
  const useFuel = (amount: Code) => [addToGlobal(fuel, Op.sub, amount), encodeIndexed(Op.globalGet, fuel), encodeConst(0), Op.ltS, Op.if, VOID, Op.unreachable, Op.end];
  const fill = [Op.prefix, Op.memoryFill - 0x100, 0];
  const markRange = [first, toCard, encodeConst(MEMORY_BYTES), Op.add, encodeConst(1), first, third, Op.add, toCard, first, toCard, Op.sub, encodeConst(1), Op.add, fill];
  const createBulkHelper = (op: number, instruction: Code) => ({
    name: `bulk${op}`, params: [I32, I32, I32], results: [],
    code: [useFuel([third, encodeConst(BULK_FUEL_SHIFT), Op.shrU]), markRange, first, second, third, instruction],
  });
  return [
    { name: "tick", params: [], results: [], code: useFuel(encodeConst(1)) },
    createBulkHelper(Op.memoryFill, fill),
    createBulkHelper(Op.memoryCopy, [Op.prefix, Op.memoryCopy - 0x100, 0, 0]),
    ...STORES.map(([type, size], index) => ({
      name: `store${Op.firstStore + index}`, params: [I32, type, I32], results: [],
      code: [
        [first, third, Op.add, encodeIndexed(Op.localTee, 0), encodeConst(size - 1), Op.add, toCard, encodeConst(1), Op.store8, 0, encodeUnsigned(MEMORY_BYTES)],
        [first, second, Op.firstStore + index, 0, 0],
      ],
    })),
    ...VALUE_TYPES.flatMap((type, index) => [
      {
        name: `push${type}`, params: [type], results: [],
        code: [addToGlobal(stackPointer, Op.sub, encodeConst(8)), getStackPointer, first, encodeConst(0), callHelper(`store${Op.firstStore + index}`)],
      },
      { name: `pop${type}`, params: [], results: [type], code: [getStackPointer, Op.firstLoad + index, 0, 0, addToGlobal(stackPointer, Op.add, encodeConst(8))] },
    ]),
  ];
}

function* listInstructions(sequence: Instruction[]): Generator<Instruction> {
  const pending = [sequence];
  for (let next; (next = pending.pop()); ) {
    for (const instruction of next) {
      yield instruction;
      if (instruction.body) pending.push(instruction.body, instruction.elseBody ?? []);
    }
  }
}

function isNumericFunction({ params, results }: FunctionType): boolean {
  return results.length <= 1 && [...params, ...results].every(isNumericType);
}

/** Returns undefined for a function that is to become a trap. */
function parseFunction(bytes: Uint8Array, type: FunctionType, module: Pick<ModuleContext, "types" | "functionTypes">) {
  const reader = new Reader(bytes);
  const locals = reader.readVector(() => Array<number>(reader.readUnsigned()).fill(reader.readValueType())).flat();
  if (!isNumericFunction(type) || !locals.every(isNumericType)) return undefined;
  try {
    const body = reader.readSequence();
    const calls = listInstructions(body).filter(({ op }) => op === Op.call || op === Op.callIndirect).toArray();
    const isSupported = calls.every(({ op, immediate }) => isNumericFunction((op === Op.call ? module.functionTypes : module.types)[immediate]!));
    return isSupported ? { locals, body, calls } : undefined;
  } catch (error) {
    if (error instanceof UnsupportedCodeError) return undefined;
    throw error;
  }
}

export function instrument(wasm: Uint8Array): Uint8Array {
  const sections = new Map<number, Uint8Array>();
  const file = new Reader(wasm);
  for (file.position = 8; file.position < wasm.length; ) sections.set(file.readByte(), file.readSized());
  const readSection = <T>(id: number, readItem: (reader: Reader) => T): T[] => {
    const reader = new Reader(sections.get(id)!);
    return reader.readVector(() => readItem(reader));
  };
  const appendToSection = (id: number, items: Code[]) => {
    const reader = new Reader(sections.get(id)!);
    sections.set(id, flattenCode([encodeUnsigned(reader.readUnsigned() + items.length), reader.bytes.subarray(reader.position), items]));
  };

  const types = readSection(Section.type, (reader): FunctionType => {
    reader.readByte();
    return { params: reader.readVector(() => reader.readValueType()), results: reader.readVector(() => reader.readValueType()) };
  });
  const functionTypes: FunctionType[] = [];
  const globalTypes: number[] = [];
  const suspendableFunctions = new Set<number>();
  readSection(Section.import, (reader) => {
    const [, name, kind] = [reader.readName(), reader.readName(), reader.readByte()];
    if (SUSPENDING_IMPORTS.includes(name)) suspendableFunctions.add(functionTypes.length);
    if (kind === FUNCTION_KIND) return functionTypes.push(types[reader.readUnsigned()]!);
    if (kind !== GLOBAL_KIND) throw new Error(`import ${name} is neither a function nor a global`);
    globalTypes.push(reader.readValueType());
    return reader.readByte();
  });
  const importCount = functionTypes.length;
  functionTypes.push(...readSection(Section.function, (reader) => types[reader.readUnsigned()]!));
  readSection(Section.global, (reader) => {
    globalTypes.push(reader.readValueType());
    reader.position += 2; // the mutability, and the opcode of the initializer
    reader.readUnsigned();
    if (reader.readByte() !== Op.end) throw new Error("a global has an initializer that is not one constant");
  });
  const exports = readSection(Section.export, (reader) => ({ name: reader.readName(), kind: reader.readByte(), index: reader.readUnsigned() }));
  const bodies = readSection(Section.code, (reader) => reader.readSized());
  const parseBody = (offset: number) => parseFunction(bodies[offset]!, functionTypes[importCount + offset]!, { types, functionTypes });

  const callers = new Map<number, number[]>();
  const writtenGlobals = new Set<number>();
  for (const offset of bodies.keys()) {
    const { calls = [], body = [] } = parseBody(offset) ?? {};
    for (const { op, immediate } of calls) {
      if (op === Op.call) callers.getOrInsert(immediate, []).push(importCount + offset);
      else suspendableFunctions.add(importCount + offset);
    }
    for (const { op, immediate } of listInstructions(body)) if (op === Op.globalSet) writtenGlobals.add(immediate);
  }
  for (const callee of suspendableFunctions) for (const caller of callers.get(callee) ?? []) suspendableFunctions.add(caller);

  const [unwindingGlobal, rewindingGlobal, fuelGlobal] = [globalTypes.length, globalTypes.length + 1, globalTypes.length + 2];
  const stackPointer = exports.find(({ name }) => name === "__stack_pointer")!.index;
  const helperNames = createHelpers(0, 0, () => []).map(({ name }) => name);
  const callHelper = (name: string) => encodeIndexed(Op.call, functionTypes.length + helperNames.indexOf(name));
  const helpers = createHelpers(stackPointer, fuelGlobal, callHelper);
  const module = { types, functionTypes, globalTypes, suspendableFunctions, unwindingGlobal, rewindingGlobal, callHelper, pageCount: MEMORY_BYTES / PAGE_BYTES };
  const rewrittenBodies = bodies.map((_, offset) => {
    const parsed = parseBody(offset);
    return encodeSized(parsed ? rewriteFunction(module, functionTypes[importCount + offset]!, parsed.locals, parsed.body) : [0, Op.unreachable, Op.end]);
  });

  const exportedGlobals = { unwinding: unwindingGlobal, rewinding: rewindingGlobal, fuel: fuelGlobal, ...Object.fromEntries([...writtenGlobals].map((index) => [`state${index}`, index])) };
  const newExports = [...exports.filter(({ name }) => KEPT_EXPORTS.includes(name)), ...Object.entries(exportedGlobals).map(([name, index]) => ({ name, kind: GLOBAL_KIND, index }))];
  const totalPageCount = encodeUnsigned((MEMORY_BYTES + (MEMORY_BYTES >> CARD_SHIFT)) / PAGE_BYTES);
  appendToSection(Section.type, helpers.map(({ params, results }) => [0x60, encodeVector(params), encodeVector(results)]));
  appendToSection(Section.function, helpers.map((_, index) => encodeUnsigned(types.length + index)));
  appendToSection(Section.global, Array<Code>(3).fill([I32, 1, encodeConst(0), Op.end]));
  sections.set(Section.memory, flattenCode(encodeVector([[1, totalPageCount, totalPageCount]])));
  sections.set(Section.export, flattenCode(encodeVector(newExports.map(({ name, kind, index }) => [encodeSized(new TextEncoder().encode(name)), kind, encodeUnsigned(index)]))));
  sections.set(Section.code, flattenCode(encodeVector([...rewrittenBodies, ...helpers.map(({ code }) => encodeSized([0, code, Op.end]))])));
  // The memory image takes the place of the data, and of the start function that would initialize it.
  for (const id of [Section.custom, Section.start, Section.data, Section.dataCount]) sections.delete(id);
  return Buffer.concat([wasm.subarray(0, 8), ...[...sections].flatMap(([id, bytes]) => [flattenCode([id, encodeUnsigned(bytes.length)]), bytes])]);
}
