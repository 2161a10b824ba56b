// Removes from the Go runtime's function table (pcHeader and _func in package runtime) what only stack traces read, which
// no linker flag does. It is a tenth of the download. A panic's trace then has function names, but no lines or arguments.

/** Go 1.20's magic number, no padding, an instruction size of 1, and a pointer size of 8. */
const HEADER_START = Buffer.from([0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8]);
/** Byte offsets of fields. */
const HEADER = { nfunc: 8, cuOffset: 40, pctabOffset: 56, pclnOffset: 64 };
const FUNC = { pcsp: 16, pcfile: 20, pcln: 24, npcdata: 28, cuOffset: 32, startLine: 36, nfuncdata: 43, pcdata: 44 };
const FUNCTAB_ENTRY_BYTES = 8;
/** PCDATA_UnsafePoint, since wasm has no asynchronous preemption, and PCDATA_ArgLiveIndex. */
const UNUSED_PCDATA = new Set([0, 3]);
/** FUNCDATA_ArgInfo and FUNCDATA_ArgLiveInfo. */
const UNUSED_FUNCDATA = [5, 6];
const NO_FUNCDATA = 0xffffffff;

/** Overwrites the tables in place, so that no address changes. @param {Buffer} memory the program's initial memory */
export function eraseDebugTables(memory) {
  const header = memory.indexOf(HEADER_START);
  if (header < 0) throw new Error("the engine's function table has an unknown format");
  /** @param {number} address */
  const read = (address) => memory.readUInt32LE(address);
  const [pctab, functab] = [header + read(header + HEADER.pctabOffset), header + read(header + HEADER.pclnOffset)];
  // Equal tables are stored once, so a line table may also serve as a stack map.
  const [unusedTables, usedTables] = [new Set(), new Set()];
  for (let index = 0; index < read(header + HEADER.nfunc); index++) {
    const func = functab + read(functab + index * FUNCTAB_ENTRY_BYTES + 4);
    const pcdataFields = Array.from({ length: read(func + FUNC.npcdata) }, (_, table) => FUNC.pcdata + table * 4);
    for (const field of [FUNC.pcfile, FUNC.pcln, ...pcdataFields.filter((_, table) => UNUSED_PCDATA.has(table))]) {
      unusedTables.add(read(func + field));
      memory.writeUInt32LE(0, func + field);
    }
    for (const field of [FUNC.pcsp, ...pcdataFields]) usedTables.add(read(func + field));
    for (const field of [FUNC.cuOffset, FUNC.startLine]) memory.writeUInt32LE(0, func + field);
    for (const item of UNUSED_FUNCDATA) {
      if (item < memory.readUInt8(func + FUNC.nfuncdata)) memory.writeUInt32LE(NO_FUNCDATA, func + FUNC.pcdata + (pcdataFields.length + item) * 4);
    }
  }
  const offsets = Uint32Array.from(unusedTables.union(usedTables)).toSorted();
  for (const [index, offset] of offsets.entries()) {
    if (!usedTables.has(offset)) memory.fill(0, pctab + offset, pctab + (offsets[index + 1] ?? offset));
  }
  memory.fill(0, header + read(header + HEADER.cuOffset), pctab); // the file names
}
