// Compresses the compiled engine for the first visit, which may take 3 MB in all.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { CACHE_DIRECTORY, WEB_DIRECTORY } from "./bundle.js";
import { eraseDebugTables } from "./debug-tables.js";

const QUALITY = process.env.QUICK ? 4 : 11;
const DATA_SECTION = 11;
const [I32_CONST, END] = [0x41, 0x0b];

/** A number as five bytes of LEB128, which reads the same as signed and as unsigned. @param {number} n */
function encodeLeb128(n) {
  return [0, 7, 14, 21, 28].map((shift) => ((n >>> shift) & 0x7f) | (shift < 28 ? 0x80 : 0));
}

/**
 * Go's linker cuts its data into 100,000 segments to leave out the zeros. One segment compresses 5% smaller, which
 * keeps a first visit under its limit.
 * @param {Buffer} wasm
 */
function joinSegments(wasm) {
  let position = 8;
  const readLeb128 = () => {
    let n = 0;
    for (let shift = 0, hasMore = true; hasMore; shift += 7) {
      const byte = wasm.readUInt8(position++);
      [n, hasMore] = [n | ((byte & 0x7f) << shift), byte >= 0x80];
    }
    return n;
  };
  while (wasm.readUInt8(position++) !== DATA_SECTION) position = readLeb128() + position;
  const start = position;
  const end = readLeb128() + position;
  const segments = Array.from({ length: readLeb128() }, () => {
    if (readLeb128() !== 0 || wasm.readUInt8(position++) !== I32_CONST) throw new Error("the engine has an unknown kind of data segment");
    const offset = readLeb128();
    position++; // skip END
    const length = readLeb128();
    return { offset, bytes: wasm.subarray(position, (position += length)) };
  });
  const data = Buffer.alloc(segments.reduce((size, { offset, bytes }) => Math.max(size, offset + bytes.length), 0));
  for (const { offset, bytes } of segments) data.set(bytes, offset);
  eraseDebugTables(data);
  const header = [1, 0, I32_CONST, 0, END, ...encodeLeb128(data.length)];
  return Buffer.concat([wasm.subarray(0, start), Buffer.from([...encodeLeb128(header.length + data.length), ...header]), data, wasm.subarray(end)]);
}

/**
 * Gzip alone would leave 3.4 MB, and not every browser can decompress Brotli for a script, so a decoder goes in front.
 * Compression is slow, and is done once for each engine.
 */
export function compressEngine() {
  const wasm = joinSegments(readFileSync(join(CACHE_DIRECTORY, "engine.wasm")));
  const decoder = gzipSync(readFileSync(fileURLToPath(import.meta.resolve("brotli-dec-wasm/web/bg.wasm"))), { level: 9 });
  const hash = createHash("sha256").update(decoder).update(wasm).update(String(QUALITY));
  const name = `engine-${hash.digest("hex").slice(0, 12)}.bin`;
  const file = { name, wasmBytes: wasm.length, decoderBytes: decoder.length };
  const cachedPath = join(WEB_DIRECTORY, "built", name);
  if (existsSync(cachedPath)) return { ...file, contents: readFileSync(cachedPath) };

  if (!process.env.QUICK) console.log("Compressing the engine takes about a minute. QUICK=1 takes a second, and gives a larger file.");
  const params = { [constants.BROTLI_PARAM_QUALITY]: QUALITY, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return { ...file, contents: Buffer.concat([decoder, brotliCompressSync(wasm, { params })]) };
}
