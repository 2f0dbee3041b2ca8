/**
 * Many small files as one zip, so that they travel in a few large requests and resume as one upload does.
 *
 * The zip is never held whole. Nothing is compressed, so every part's place is known beforehand, and any
 * stretch can be made when it is wanted. Sizes are in ZIP64 fields (PKWARE's APPNOTE, 4.3 and 4.5.3).
 */
import type { Dropped } from "./drops";
import { fnv1a, type Sendable } from "./sendable";

const ZIP64_VERSION = 45;
const UTF8_NAMES = 1 << 11;
const FIRST_DOS_DATE = 0x21;
const SEE_ZIP64 = 0xffffffff;
const HEADER_BYTES = 30 + 20;
const DIRECTORY_ENTRY_BYTES = 46 + 28;
const END_BYTES = 56 + 20 + 22;
const FILES_READ_AT_ONCE = 32;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

function crc32(bytes: Uint8Array): number {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) {
    crc = (CRC_TABLE[(crc ^ (bytes[at] as number)) & 0xff] as number) ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

const littleEndian = (length: number) => (value: number) =>
  Array.from({ length }, (_, place) => Math.floor(value / 256 ** place) % 256);
const [u16, u32, u64] = [littleEndian(2), littleEndian(4), littleEndian(8)];

interface Entry {
  readonly file: File;
  readonly name: Uint8Array;
  readonly offset: number;
  readonly end: number;
  crc?: number;
}

/** The fields that a file's own header and its entry in the directory share. */
function sharedFields({ name, crc = 0 }: Entry, extraBytes: number): number[] {
  const [storedAsItIs, midnight] = [0, 0];
  return [
    ...[ZIP64_VERSION, UTF8_NAMES, storedAsItIs, midnight, FIRST_DOS_DATE].flatMap(u16),
    ...[crc, SEE_ZIP64, SEE_ZIP64].flatMap(u32),
    ...[name.length, extraBytes].flatMap(u16),
  ];
}

const zip64Field = (...values: number[]) => [...u16(1), ...u16(8 * values.length), ...values.flatMap(u64)];

function header(entry: Entry): number[] {
  const { name, file } = entry;
  return [...u32(0x04034b50), ...sharedFields(entry, 20), ...name, ...zip64Field(file.size, file.size)];
}

function directoryEntry(entry: Entry): number[] {
  const noCommentOrAttributes = new Uint8Array(10);
  return [
    ...u32(0x02014b50),
    ...u16(ZIP64_VERSION),
    ...sharedFields(entry, 28),
    ...noCommentOrAttributes,
    ...u32(SEE_ZIP64),
    ...entry.name,
    ...zip64Field(entry.file.size, entry.file.size, entry.offset),
  ];
}

function endRecords(count: number, directoryStart: number, directoryEnd: number): number[] {
  const directory = [count, count, directoryEnd - directoryStart, directoryStart];
  return [
    [u32(0x06064b50), u64(44), u16(ZIP64_VERSION), u16(ZIP64_VERSION), u64(0), directory.flatMap(u64)],
    [u32(0x07064b50), u32(0), u64(directoryEnd), u32(1)],
    [u32(0x06054b50), u32(0), u16(0xffff), u16(0xffff), u32(SEE_ZIP64), u32(SEE_ZIP64), u16(0)],
  ].flat(2);
}

async function readEach(entries: Entry[], use: (entry: Entry, bytes: Uint8Array) => void): Promise<void> {
  for (let first = 0; first < entries.length; first += FILES_READ_AT_ONCE) {
    const reads = entries.slice(first, first + FILES_READ_AT_ONCE).map(async (entry) => {
      const bytes = new Uint8Array(await entry.file.arrayBuffer());
      entry.crc ??= crc32(bytes);
      use(entry, bytes);
    });
    await Promise.all(reads);
  }
}

export class Pack implements Sendable {
  readonly size: number;
  private readonly entries: Entry[] = [];
  private readonly directoryStart: number = 0;

  /** The same files give the same bytes, in whatever order they were dropped. */
  constructor(
    readonly name: string,
    files: Dropped[],
  ) {
    let directoryBytes = 0;
    for (const { file, path } of [...files].sort((a, b) => (a.path < b.path ? -1 : 1))) {
      const [name, offset] = [new TextEncoder().encode(path), this.directoryStart];
      this.directoryStart += HEADER_BYTES + name.length + file.size;
      directoryBytes += DIRECTORY_ENTRY_BYTES + name.length;
      this.entries.push({ file, name, offset, end: this.directoryStart });
    }
    this.size = this.directoryStart + directoryBytes + END_BYTES;
  }

  async fingerprint(): Promise<string> {
    return fnv1a(
      this.entries.flatMap(({ name, file }) => [name, [...u64(file.size), ...u64(file.lastModified)]]),
    );
  }

  async read(start: number, length: number): Promise<ArrayBuffer> {
    const stop = Math.min(start + length, this.size);
    const piece = new Uint8Array(stop - start);
    const put = (bytes: Uint8Array, at: number) =>
      at < stop && piece.set(bytes.subarray(Math.max(0, start - at), stop - at), Math.max(0, at - start));

    await readEach(
      this.entries.filter(({ offset, end }) => offset < stop && end > start),
      (entry, bytes) => {
        put(Uint8Array.from(header(entry)), entry.offset);
        put(bytes, entry.end - bytes.length);
      },
    );
    if (stop > this.directoryStart) {
      // The directory repeats every checksum, so files that were sent before a reload are read again.
      await readEach(
        this.entries.filter(({ crc }) => crc === undefined),
        () => {},
      );
      let at = this.directoryStart;
      for (const entry of this.entries) {
        const next = at + DIRECTORY_ENTRY_BYTES + entry.name.length;
        if (at < stop && next > start) put(Uint8Array.from(directoryEntry(entry)), at);
        at = next;
      }
      put(Uint8Array.from(endRecords(this.entries.length, this.directoryStart, at)), at);
    }
    return piece.buffer;
  }
}
