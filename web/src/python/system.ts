// Everything outside its memory that the interpreter can call. No function here touches a file, a socket, a clock or a global.

/** The file descriptor of txlab_control.py. */
const CHANNEL = 100;
// Emscripten's error numbers.
const [EACCES, EBADF, EAI_FAIL] = [2, 8, -4];
const DAY_MS = 86_400_000;

export interface SystemHost {
  /** A view of the interpreter's memory, which counts as written. It throws if the range is out of bounds. */
  getBytes(address: number, length: number): Uint8Array;
  /** Returns how many bytes it has put into buffer. */
  readChannel(buffer: Uint8Array): number;
  writeChannel(bytes: Uint8Array): void;
  getFunction(index: number): SystemCall;
}

type SystemCall = (...args: number[]) => unknown;

export function createImports(module: WebAssembly.Module, host: SystemHost): WebAssembly.Imports {
  const getWords = (address: number, count: number) => {
    const { buffer, byteOffset } = host.getBytes(address, 4 * count);
    return new Int32Array(buffer, byteOffset, count);
  };
  const transfer = (useBuffer: (buffer: Uint8Array) => number): SystemCall => (descriptor, vectorAddress, _count, resultAddress) => {
    if (descriptor !== CHANNEL) return EBADF;
    const [address, length] = getWords(vectorAddress, 2);
    getWords(resultAddress, 1)[0] = useBuffer(host.getBytes(address!, length!));
    return 0;
  };
  /** The time zone is UTC. */
  const writeCalendarTime = (seconds: number | bigint, address: number) => {
    const date = new Date(Number(seconds) * 1000);
    const dayOfYear = (date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MS;
    const fields = [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours(), date.getUTCDate(), date.getUTCMonth(), date.getUTCFullYear() - 1900];
    getWords(address, 10).set([...fields, date.getUTCDay(), dayOfYear, 0, 0]);
  };
  const normalizeCalendarTime = (address: number) => {
    const [second, minute, hour, day, month, year = 0] = getWords(address, 6);
    const seconds = Date.UTC(year + 1900, month, day, hour, minute, second) / 1000;
    writeCalendarTime(seconds, address);
    return BigInt(seconds);
  };
  const calls: Record<string, SystemCall> = {
    fd_read: transfer((buffer) => host.readChannel(buffer)),
    fd_write: transfer((buffer) => (host.writeChannel(buffer), buffer.length)),
    _PyEM_TrampolineCall_JS: (index, first, second, third) => host.getFunction(index)(first, second, third),
    clock_time_get: (_clock, _precision, address) => void getWords(address, 2).fill(0),
    clock_res_get: (_clock, address) => getWords(address, 2).set([1000, 0]),
    random_get: (address, length) => void host.getBytes(address, length).fill(0),
    _gmtime_js: writeCalendarTime,
    _localtime_js: writeCalendarTime,
    _mktime_js: normalizeCalendarTime,
    _timegm_js: normalizeCalendarTime,
    getaddrinfo: () => EAI_FAIL,
  };
  for (const name of ["emscripten_resize_heap", "emscripten_get_heap_max", "emscripten_get_now", "emscripten_date_now", "_tzset_js", "_Py_CheckEmscriptenSignals_Helper"]) {
    calls[name] = () => 0;
  }

  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: namespace, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      if (name.startsWith("__syscall_")) return -EACCES;
      if (name.startsWith("fd_")) return EBADF;
      throw new WebAssembly.RuntimeError(`${name} is not available`);
    };
    (imports[namespace] ??= {})[name] = kind === "global" ? new WebAssembly.Global({ value: "i32", mutable: true }) : (calls[name] ?? refuse);
  }
  return imports;
}
