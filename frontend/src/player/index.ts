/**
 * The frame-exact player and its parts. A screen links screens/player.css and composes:
 *
 *   const player = usePlayer(video);
 *   useKeys([...playerCommands(player), ...viewCommands(player.viewport)]);
 *   <Stage player={player} draw={(painter, frame) => painter.shape(…)} />
 *   <Transport player={player}><ViewControls viewport={player.viewport} /></Transport>
 *   <Timeline player={player} lanes={lanes} />
 */
export type { FrameAxis } from "./axis";
export { JUMP_FRAMES, playerCommands, Transport, ViewControls, viewCommands } from "./controls";
export type { FrameWindow } from "./frame-window";
export type { Lane, LanePainter } from "./lanes";
export { Player, useFrameInAddress, usePlayer } from "./player";
export { Stage, type StagePointer } from "./stage";
export { Timeline } from "./timeline";
export { formatTime, frameNoun, thumbnailUrl, type VideoInfo } from "./video";
export type { Viewport } from "./viewport";
