import { Stage, Transport, usePlayer, type VideoInfo } from "../../player";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";

/** The player on a video's own page. It takes no keys from the page: the slider steps by frame. */
function Preview({ video }: { video: VideoInfo }) {
  const player = usePlayer(video);
  useUpdates(player.changed);
  return (
    <div class="preview">
      <Stage player={player} />
      <input
        type="range"
        aria-label="Position"
        max={video.frameCount - 1}
        value={player.target}
        onInput={(event) => player.goTo(event.currentTarget.valueAsNumber)}
      />
      <Transport player={player} />
    </div>
  );
}

if (document.getElementById("preview-screen")) mount("preview", Preview);
else {
  // The progress bar goes when the video is ready, and then every part of the page has more to show.
  new MutationObserver((_, observer) => {
    if (document.getElementById("preparing")) return;
    observer.disconnect();
    location.reload();
  }).observe(document.body, { childList: true, subtree: true });
}
