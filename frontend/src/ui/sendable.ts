/** A file, or many that travel as one. */
export interface Sendable {
  readonly name: string;
  readonly size: number;
  read(start: number, length: number): Promise<ArrayBuffer>;
  /** Tells two of one name and size apart, so that one never continues the other's upload. */
  fingerprint(): Promise<string>;
}

const SAMPLES = 16;
const SAMPLE_BYTES = 4096;

/** A quick hash, since crypto.subtle is missing on plain-HTTP networks. */
export function fnv1a(parts: Iterable<number>[]): string {
  let hash = 0x811c9dc5;
  for (const part of parts) for (const byte of part) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16);
}

export function sendableFile(file: File): Sendable {
  const read = (start: number, length: number) => file.slice(start, start + length).arrayBuffer();
  async function fingerprint(): Promise<string> {
    const samples: Uint8Array[] = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const start = Math.floor((Math.max(0, file.size - SAMPLE_BYTES) * sample) / (SAMPLES - 1));
      samples.push(new Uint8Array(await read(start, SAMPLE_BYTES)));
    }
    return fnv1a(samples);
  }
  return { name: file.name, size: file.size, read, fingerprint };
}
