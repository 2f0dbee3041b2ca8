/** A small setting kept in this browser. Where storage is refused, it lasts as long as the page. */
export class Preference<T> {
  private current: T;

  constructor(
    private readonly name: string,
    fallback: T,
  ) {
    try {
      this.current = JSON.parse(localStorage.getItem(name) ?? "null") ?? fallback;
    } catch {
      this.current = fallback;
    }
  }

  get value(): T {
    return this.current;
  }

  set value(value: T) {
    this.current = value;
    try {
      localStorage.setItem(this.name, JSON.stringify(value));
    } catch {
      // See above.
    }
  }
}
