import type { Item, State, UploadQueue } from "./queue";

const BADGES: Record<State, [label: string, tone: string]> = {
  interrupted: ["Interrupted", "warn"],
  waiting: ["Waiting", ""],
  sending: ["Uploading", "accent"],
  offline: ["No connection", "warn"],
  done: ["Uploaded", "good"],
  failed: ["Not added", "bad"],
};

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function describe(item: Item): string {
  const amount = `${formatBytes(item.sent)} of ${formatBytes(item.size)}`;
  switch (item.state) {
    case "interrupted":
      return `${amount} arrived. Drop or choose this file again to carry on from there.`;
    case "offline":
      return `${amount}. The upload carries on by itself when the server can be reached.`;
    case "sending": {
      if (!item.bytesPerSecond) return amount;
      const seconds = (item.size - item.sent) / item.bytesPerSecond;
      return `${amount}, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
    }
    case "done":
      if (item.video?.state === "ready") return "This video was already in the project.";
      return item.video?.warnings.join(" ") || formatBytes(item.size);
    case "failed":
      return item.error ?? "";
    case "waiting":
      return formatBytes(item.size);
  }
}

export function Row({ item, queue }: { item: Item; queue: UploadQueue }) {
  const [label, tone] = BADGES[item.state];
  const partway = ["interrupted", "sending", "offline"].includes(item.state);
  return (
    <li>
      <div class="row">
        <span class="grow wrap">{item.name}</span>
        <span class={`badge ${tone}`}>{label}</span>
        {item.state === "failed" && (
          <button type="button" class="small" onClick={() => queue.retry(item)}>
            Retry
          </button>
        )}
        {item.video ? (
          <a
            class="button small"
            href={`/videos/${item.video.id}/`}
            target={queue.busy ? "_blank" : undefined}
          >
            Open
          </a>
        ) : (
          <button type="button" class="quiet small" onClick={() => queue.cancel(item)}>
            {item.state === "failed" ? "Dismiss" : "Cancel"}
          </button>
        )}
      </div>
      {partway && <progress max={item.size} value={item.sent} aria-label={`Upload of ${item.name}`} />}
      <span class="small muted wrap" role={item.state === "failed" ? "alert" : undefined}>
        {describe(item)}
      </span>
    </li>
  );
}
