import startDecoder, { BrotliStreamResultCode, DecompressStream } from "brotli-dec-wasm/web";

export type Bytes = Uint8Array<ArrayBuffer>;

const [INPUT_BYTES, OUTPUT_BYTES] = [1 << 16, 1 << 19];

/** WebKit cannot read a Blob in the worker of a page that was opened from a disk. */
function createStream(chunks: Bytes[]): ReadableStream<Bytes> {
  return new ReadableStream({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
}

/** Streams the output of scripts/engine.js: first a gzipped Brotli decoder, and then the engine that it decodes. */
export function createDecompressor(): TransformStream<Bytes, Uint8Array> {
  const decoderChunks: Bytes[] = [];
  let remainingDecoderBytes = ENGINE_FILE.decoderBytes;
  let decoder: DecompressStream | undefined;
  return new TransformStream({
    async transform(chunk, controller) {
      let offset = Math.min(remainingDecoderBytes, chunk.length);
      if (!decoder) {
        decoderChunks.push(chunk.subarray(0, offset));
        if ((remainingDecoderBytes -= offset) > 0) return;
        const wasm = new Response(createStream(decoderChunks).pipeThrough(new DecompressionStream("gzip")));
        await startDecoder({ module_or_path: await wasm.arrayBuffer() });
        decoder = new DecompressStream();
      }
      for (let hasMore = true; hasMore; ) {
        const result = decoder.decompress(chunk.subarray(offset, offset + INPUT_BYTES), OUTPUT_BYTES);
        controller.enqueue(result.buf);
        offset += result.input_offset;
        hasMore = result.code === BrotliStreamResultCode.NeedsMoreInput ? offset < chunk.length : result.code !== BrotliStreamResultCode.ResultSuccess;
        result.free();
      }
    },
  });
}
