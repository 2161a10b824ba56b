// Rewrites one function so that it can be suspended at any call, and so that its stores and loops go through helpers.
//
// To suspend, an import sets the global `unwinding`. Each frame sees that after its call, pushes its locals and the number of the
// call site onto the C stack, and returns. To resume, the entry is called again with `rewinding` set. Each frame pops its locals,
// and branches to its call site: a block ends just before each site, and before each construct that contains one.
import { type Code, encodeConst, encodeIndexed, encodeUnsigned, encodeVector, F32, F64, type FunctionType, getStackEffect, I32, I64, type Instruction, Op, VOID } from "./wasm-binary.ts";

export interface ModuleContext {
  types: FunctionType[];
  functionTypes: FunctionType[];
  globalTypes: number[];
  suspendableFunctions: Set<number>;
  unwindingGlobal: number;
  rewindingGlobal: number;
  pageCount: number;
  /** The call of a helper function of instrument.ts. */
  callHelper(name: string): Code;
}

/** The target of branches. A new object is a new label. */
type Label = object;

/** The block whose end comes before the call sites numbered from first up to, but excluding, end. */
interface Target {
  label: Label;
  first: number;
  end: number;
}

const ZEROS: Record<number, Code> = { [I32]: [Op.const, 0], [I64]: [Op.i64Const, 0], [F32]: [Op.f32Const, new Uint8Array(4)], [F64]: [Op.f64Const, new Uint8Array(8)] };

export function rewriteFunction(module: ModuleContext, type: FunctionType, declaredLocals: number[], body: Instruction[]): Code {
  const locals = [...type.params, ...declaredLocals];
  /** Holds the call site while the frame unwinds or rewinds, and otherwise 0. */
  const siteLocal = locals.push(I32) - 1;
  const getSite = encodeIndexed(Op.localGet, siteLocal);
  const spillLocals = new Map<number, number>();
  const siteCounts = new Map<Instruction, number>();
  const unwindLabel: Label = {};
  const labels: Label[] = [unwindLabel];
  const originalLabels: Label[] = [];
  const operands: number[] = [];
  let nextSite = 1;

  function countSites(sequence: Instruction[] = []): number {
    let total = 0;
    for (const instruction of sequence) {
      const isSite = instruction.op === Op.callIndirect || (instruction.op === Op.call && module.suspendableFunctions.has(instruction.immediate));
      const count = isSite ? 1 : instruction.body ? countSites(instruction.body) + countSites(instruction.elseBody) : 0;
      if (count) siteCounts.set(instruction, count);
      total += count;
    }
    return total;
  }

  function getDepth(label: Label | undefined): Code {
    return encodeUnsigned(labels.length - 1 - labels.lastIndexOf(label!));
  }

  function getSpillLocal(height: number): number {
    const operandType = operands[height]!;
    return spillLocals.getOrInsertComputed(height * 0x100 + operandType, () => locals.push(operandType) - 1);
  }

  function encodeDispatch(targets: Target[]): Code {
    if (!targets.length) return [];
    labels.push({});
    const sorted = targets.toSorted((a, b) => a.first - b.first);
    const table = sorted.flatMap(({ label, first, end }) => Array<Code>(end - first).fill(getDepth(label)));
    labels.pop();
    return [Op.block, VOID, getSite, encodeConst(sorted[0]!.first), Op.sub, Op.brTable, encodeVector(table), 0, Op.end];
  }

  /** A leading block takes over the pending targets, so that a switch of 200 nested blocks has one dispatch. */
  function encodeSequence(sequence: Instruction[], inheritedTargets: Target[]): Code {
    const leadingBlock = sequence[0]?.op === Op.block ? sequence[0] : undefined;
    const targets = new Map<Instruction, Target>();
    let site = nextSite;
    for (const instruction of sequence) {
      const count = siteCounts.get(instruction) ?? 0;
      if (count && instruction !== leadingBlock) targets.set(instruction, { label: {}, first: site, end: site + count });
      site += count;
    }
    const code: Code[] = [];
    for (const { label } of [...targets.values()].reverse()) {
      labels.push(label);
      code.push(Op.block, VOID);
    }
    const pendingTargets = [...targets.values(), ...inheritedTargets];
    if (!leadingBlock) code.push(encodeDispatch(pendingTargets));
    const baseHeight = operands.length;
    for (const instruction of sequence) {
      if (targets.has(instruction)) {
        const spills = operands.slice(baseHeight).map((_, offset) => getSpillLocal(baseHeight + offset));
        code.push(spills.toReversed().map((local) => encodeIndexed(Op.localSet, local)), Op.end, spills.map((local) => encodeIndexed(Op.localGet, local)));
        labels.pop();
      }
      code.push(instruction.body ? encodeConstruct(instruction, instruction === leadingBlock ? pendingTargets : []) : encodeInstruction(instruction));
    }
    operands.length = baseHeight;
    return code;
  }

  function encodeConstruct(instruction: Instruction, targets: Target[]): Code {
    const { op, immediate: resultType, body = [], elseBody } = instruction;
    const label: Label = {};
    labels.push(label);
    originalLabels.push(label);
    if (op === Op.if) operands.pop();
    const code = [op, resultType, op === Op.loop ? module.callHelper("tick") : [], encodeSequence(body, targets)];
    // A frame that rewinds takes the branch that has its site, whatever the condition.
    if (op === Op.if && siteCounts.has(instruction)) code.unshift(getSite, encodeConst(nextSite), Op.ltU, getSite, Op.eqz, Op.select);
    if (elseBody) code.push(Op.else, encodeSequence(elseBody, []));
    labels.pop();
    originalLabels.pop();
    if (resultType !== VOID) operands.push(resultType);
    return [code, Op.end];
  }

  function updateOperands({ op, immediate }: Instruction): void {
    let [popCount, pushed]: [number, number[]] = [0, []];
    if (op >= Op.firstLoad) {
      const [, count, pushedType] = getStackEffect(op);
      [popCount, pushed] = [count, pushedType === VOID ? [] : [pushedType]];
    } else if (op === Op.call || op === Op.callIndirect) {
      const { params, results } = (op === Op.call ? module.functionTypes : module.types)[immediate]!;
      [popCount, pushed] = [params.length + Number(op === Op.callIndirect), results];
    } else if (op === Op.localGet || op === Op.globalGet) {
      pushed = [(op === Op.localGet ? locals : module.globalTypes)[immediate]!];
    } else if (op === Op.select) {
      popCount = 2;
    } else if (op === Op.brIf || op === Op.brTable || op === Op.drop || op === Op.localSet || op === Op.globalSet) {
      popCount = 1;
    }
    operands.splice(operands.length - popCount, popCount, ...pushed);
  }

  function encodeInstruction(instruction: Instruction): Code {
    const { op, immediate, bytes } = instruction;
    updateOperands(instruction);
    if (instruction.labels) {
      const depths = instruction.labels.map((depth) => getDepth(originalLabels.at(-1 - depth)));
      return [op, op === Op.brTable ? encodeUnsigned(depths.length - 1) : [], depths];
    }
    if (siteCounts.has(instruction)) {
      return [bytes, encodeIndexed(Op.globalGet, module.unwindingGlobal), encodeConst(nextSite++), Op.and, encodeIndexed(Op.localTee, siteLocal), Op.brIf, getDepth(unwindLabel)];
    }
    if (op >= Op.firstStore && op <= Op.lastStore) return [encodeConst(immediate), module.callHelper(`store${op}`)];
    if (op === Op.memoryCopy || op === Op.memoryFill) return module.callHelper(`bulk${op}`);
    return op === Op.memorySize ? encodeConst(module.pageCount) : bytes;
  }

  const hasSites = countSites(body) > 0;
  let code = encodeConstruct({ op: Op.block, bytes: new Uint8Array(), immediate: type.results[0] ?? VOID, body }, []);
  if (hasSites) {
    const save = locals.map((localType, index) => [encodeIndexed(Op.localGet, index), module.callHelper(`push${localType}`)]);
    const restore = locals.map((localType, index) => [module.callHelper(`pop${localType}`), encodeIndexed(Op.localSet, index)]).reverse();
    const prologue = [encodeIndexed(Op.globalGet, module.rewindingGlobal), Op.if, VOID, restore, Op.end];
    code = [prologue, Op.block, VOID, code, Op.return, Op.end, save, type.results.map((result) => ZEROS[result]!)];
  }
  return [encodeVector(locals.slice(type.params.length).map((localType) => [1, localType])), code, Op.end];
}
