// The interpreter for the command line. Standard input has the length of its file and that file, then one request on each line.
import { readSync, writeSync } from "node:fs";
import { Interpreter } from "./interpreter.ts";

const [STDIN, STDOUT, NEWLINE] = [0, 1, 10];

/** Exits when txlab has ended. */
function readInto(buffer: Buffer): Buffer {
  return buffer.subarray(0, readSync(STDIN, buffer) || process.exit());
}

function readExactly(length: number): Buffer<ArrayBuffer> {
  const buffer = Buffer.alloc(length);
  for (let offset = 0; offset < length; ) offset += readInto(buffer.subarray(offset)).length;
  return buffer;
}

function serve(interpreter: Interpreter): void {
  const buffer = Buffer.alloc(1 << 16);
  for (;;) {
    const chunks: Buffer[] = [];
    while (chunks.at(-1)?.at(-1) !== NEWLINE) chunks.push(Buffer.from(readInto(buffer)));
    const response = Buffer.from(`${interpreter.handleRequest(Buffer.concat(chunks).toString().trimEnd())}\n`);
    for (let offset = 0; offset < response.length; ) offset += writeSync(STDOUT, response, offset);
  }
}

void Interpreter.start(new Blob([readExactly(readExactly(4).readUInt32LE())]).stream()).then(serve);
