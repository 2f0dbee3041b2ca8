/** A place on the picture, in fractions of its width and height. */
export interface Spot {
  readonly x: number;
  readonly y: number;
}

const DIRECTIONS: Record<string, Spot> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
/** Pictures a second. A held key gathers speed, so that a tap is a nudge and a hold crosses the picture. */
const [SLOWEST, FASTEST, ACCELERATION] = [0.25, 1.1, 2.2];
const NUDGE = 0.01;

const inside = (fraction: number) => Math.min(1, Math.max(0, fraction));

/** Where the camera points. */
export class Aim {
  spot: Spot = { x: 0.5, y: 0.5 };
  private readonly held = new Map<string, Spot>();
  private speed = SLOWEST;

  point({ x, y }: Spot): void {
    this.spot = { x: inside(x), y: inside(y) };
  }

  /** False for a key that does not steer. */
  press(key: string): boolean {
    const direction = DIRECTIONS[key];
    if (!direction) return false;
    if (this.held.size === 0) this.speed = SLOWEST;
    if (!this.held.has(key)) this.move(direction, NUDGE);
    this.held.set(key, direction);
    return true;
  }

  release(key: string): void {
    this.held.delete(key);
  }

  releaseAll(): void {
    this.held.clear();
  }

  get moving(): boolean {
    return this.held.size > 0;
  }

  advance(seconds: number): void {
    this.speed = Math.min(FASTEST, this.speed + ACCELERATION * seconds);
    for (const direction of this.held.values()) this.move(direction, this.speed * seconds);
  }

  private move({ x, y }: Spot, length: number): void {
    this.point({ x: this.spot.x + x * length, y: this.spot.y + y * length });
  }
}
