/** The files in a drop. From a folder only videos are taken, since camera cards hold much else. */
export async function droppedFiles(drop: DataTransfer, suffixes: string[]): Promise<File[]> {
  // A drop's items are readable only until the first await.
  const found = [...drop.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return videosUnder(entry, suffixes);
    return file ? [file] : [];
  });
  return (await Promise.all(found)).flat();
}

async function videosUnder(entry: FileSystemEntry, suffixes: string[]): Promise<File[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    if (!suffixes.some((suffix) => entry.name.toLowerCase().endsWith(suffix))) return [];
    return [await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (!batch.length) return files.sort((a, b) => a.name.localeCompare(b.name));
    for (const child of batch) files.push(...(await videosUnder(child, suffixes)));
  }
}
