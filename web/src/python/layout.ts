// What scripts/python builds and machine.ts runs.

/** The interpreter's memory, which never grows. One byte for each card of it follows, which a store sets. */
export const MEMORY_BYTES = 128 << 20;
export const CARD_SHIFT = 7;

/** The interpreter is suspended when it reads from a file descriptor. CPython calls its C functions through the trampoline. */
export const SUSPENDING_IMPORTS = ["fd_read", "_PyEM_TrampolineCall_JS"];

/** The file is gzipped. It starts with these as 32-bit integers, and goes on with the module and then the memory image. */
export const HEADER_FIELDS = ["moduleBytes", "mainAddress", "abortAddress"] as const;
