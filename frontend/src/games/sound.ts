import { Emitter } from "../ui/emitter";
import { Preference } from "../ui/preference";

const VOLUME = 0.35;
const SILENT = 0.0001; // an exponential ramp cannot reach zero
/** Semitones of the major pentatonic scale: any run of its notes sounds pleasant. */
const SCALE = [0, 2, 4, 7, 9];
const C5 = 523.25;

function note(step: number): number {
  const semitones = 12 * Math.floor(step / SCALE.length) + (SCALE.at(step % SCALE.length) ?? 0);
  return C5 * 2 ** (semitones / 12);
}

/** The games' sounds, synthesised so that there is nothing to download. */
class Sound extends Emitter {
  private readonly mute = new Preference("games.muted", false);
  private context: AudioContext | null = null;

  get muted(): boolean {
    return this.mute.value;
  }

  toggle(): void {
    this.mute.value = !this.muted;
    this.emit();
    this.tick();
  }

  /** Call during a tap or a key press: phones allow sound to start only then. */
  wake(): AudioContext | null {
    if (this.muted) return null;
    this.context ??= new AudioContext();
    if (this.context.state !== "running") void this.context.resume();
    return this.context;
  }

  shutter(): void {
    this.click(0, 3200);
    this.click(0.055, 1900);
  }

  /** Climbs the scale as a run of good shots goes on. */
  hit(run = 0): void {
    const step = Math.min(run, 9);
    this.tone(note(step), 0, 0.16);
    this.tone(note(step + 2), 0.07, 0.28);
  }

  miss(): void {
    this.tone(190, 0, 0.16, 110);
  }

  tick(): void {
    this.tone(note(-2), 0, 0.1);
  }

  bubbles(): void {
    for (const [order, pitch] of [300, 420, 360, 520].entries())
      this.tone(pitch, order * 0.07, 0.09, pitch * 2.2);
  }

  win(): void {
    for (const [order, step] of [0, 2, 3, 5, 7].entries()) this.tone(note(step), order * 0.1, 0.45);
  }

  lose(): void {
    for (const [order, step] of [-1, -2, -4].entries()) this.tone(note(step), order * 0.18, 0.4);
  }

  private tone(pitch: number, delay: number, seconds: number, glide = pitch): void {
    const context = this.wake();
    if (!context) return;
    const start = context.currentTime + delay;
    const source = new OscillatorNode(context, { type: "triangle" });
    source.frequency.setValueAtTime(pitch, start).exponentialRampToValueAtTime(glide, start + seconds);
    source.connect(fade(context, start, seconds));
    source.start(start);
    source.stop(start + seconds);
  }

  private click(delay: number, frequency: number): void {
    const context = this.wake();
    if (!context) return;
    const [start, seconds] = [context.currentTime + delay, 0.05];
    const buffer = context.createBuffer(1, Math.ceil(context.sampleRate * seconds), context.sampleRate);
    const noise = Float32Array.from({ length: buffer.length }, () => 2 * Math.random() - 1);
    buffer.copyToChannel(noise, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source
      .connect(new BiquadFilterNode(context, { type: "bandpass", frequency }))
      .connect(fade(context, start, seconds));
    source.start(start);
  }
}

function fade(context: AudioContext, start: number, seconds: number): GainNode {
  const node = new GainNode(context, { gain: SILENT });
  node.gain
    .setValueAtTime(SILENT, start)
    .exponentialRampToValueAtTime(VOLUME, start + 0.005)
    .exponentialRampToValueAtTime(SILENT, start + seconds);
  node.connect(context.destination);
  return node;
}

export const sound = new Sound();
