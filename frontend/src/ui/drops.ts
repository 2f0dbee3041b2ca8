import { useEffect, useState } from "preact/hooks";
import { useLatest } from "./hooks";

export interface Dropped {
  file: File;
  path: string;
}

/** The whole window takes a drop: a near miss would otherwise leave the page to play the file. */
export function useDrops(onDrop: (drop: DataTransfer) => void): boolean {
  const [over, setOver] = useState(false);
  const latest = useLatest(onDrop);
  useEffect(() => {
    const listening = new AbortController();
    const listen = (event: DragEvent) => {
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop" && event.dataTransfer) latest.current(event.dataTransfer);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, listen, listening);
    return () => listening.abort();
  }, [latest]);
  return over;
}

/** The files in a drop. From a folder only those with these suffixes are taken, since camera cards hold much else. */
export async function droppedFiles(drop: DataTransfer, suffixes: string[]): Promise<Dropped[]> {
  // A drop's items are readable only until the first await.
  const found = [...drop.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesUnder(entry, suffixes);
    return file ? [{ file, path: file.name }] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The files of a file input, of which a folder's are sifted as in a drop. */
export function chosenFiles(files: File[], suffixes: string[]): Dropped[] {
  return files
    .filter(({ webkitRelativePath: path }) => !path || (hasSuffix(path, suffixes) && !path.includes("/.")))
    .map((file) => ({ file, path: file.webkitRelativePath || file.name }));
}

function hasSuffix(name: string, suffixes: string[]): boolean {
  return suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}

async function filesUnder(entry: FileSystemEntry, suffixes: string[]): Promise<Dropped[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    if (!hasSuffix(entry.name, suffixes)) return [];
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Dropped[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (!batch.length) return found.flat().sort((a, b) => a.file.name.localeCompare(b.file.name));
    found.push(...(await Promise.all(batch.map((child) => filesUnder(child, suffixes)))));
  }
}
