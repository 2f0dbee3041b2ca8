/** Tabs with the real session in them, and a network to a real server on which nothing moves until it is told to. */
import createClient from "openapi-fetch";
import type { paths } from "../../api/schema";
import { FakeShelf } from "../fakes";
import { type GroundTruthServer, httpServer } from "../server";
import { Session } from "../session";
import { Ledger } from "./ledger";

export interface Setting {
  address: string;
  token: string;
  /** An empty ground truth for each seed. */
  groundTruths: Record<string, number>;
  /** Ids of species, the last of which has been taken off the list. */
  taxa: number[];
}

/** Mulberry32. */
export class Dice {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let t = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return Math.floor((((t ^ (t >>> 14)) >>> 0) / 2 ** 32) * limit);
  }

  pick<T>(options: readonly T[]): T | undefined {
    return options[this.below(options.length)];
  }
}

/** A request on its way to the server or, once it has a `reply`, on its way back. */
interface Message {
  request: Request;
  reply?: Response;
  arrive(reply: Response): void;
  fail(error: Error): void;
}

/** Lets every promise that can go on do so. */
export async function quiet(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
}

export class Tab {
  /** Null while the page opens, or if it could not. */
  session: Session | null = null;
  isOffline = false;
  messages: Message[] = [];

  constructor(
    private readonly world: World,
    private readonly shelf: FakeShelf,
  ) {}

  /** Close the page and open it again. What it has sent may or may not have arrived. */
  reload(): void {
    this.session?.close();
    const messages: Message[] = [];
    [this.session, this.messages] = [null, messages];
    const server = this.world.server(
      (request) => new Promise((arrive, fail) => messages.push({ request, arrive, fail })),
    );
    Session.open(server, () => this.shelf).then(
      (session) => {
        this.world.ledger.watch(session.store);
        this.session = session;
      },
      () => {},
    );
  }

  /** Move the oldest message one step on. Offline, it is lost, whether it is the request or the reply. */
  async moveMessage(): Promise<void> {
    const [message] = this.messages;
    if (!message) return;
    if (this.isOffline) this.messages.shift()?.fail(new TypeError("Failed to fetch"));
    else if (message.reply) this.messages.shift()?.arrive(message.reply);
    else message.reply = await this.world.ask(message.request);
    await quiet();
  }

  async drain(): Promise<void> {
    await quiet();
    while (this.messages.length) await this.moveMessage();
  }
}

export class World {
  readonly dice: Dice;
  readonly ledger = new Ledger();
  readonly tabs: Tab[];

  constructor(
    readonly setting: Setting,
    private readonly seed: number,
  ) {
    this.dice = new Dice(seed);
    // Two tabs share a browser. With an odd seed, the second is in a browser of its own.
    const shelf = new FakeShelf();
    this.tabs = [new Tab(this, shelf), new Tab(this, seed % 2 ? new FakeShelf() : shelf)];
  }

  server(send: (request: Request) => Promise<Response>): GroundTruthServer {
    const client = createClient<paths>({ baseUrl: this.setting.address, fetch: send });
    return httpServer(this.setting.groundTruths[this.seed] as number, client);
  }

  async ask(request: Request): Promise<Response> {
    const { url, method } = request;
    const headers = {
      Authorization: `Token ${this.setting.token}`,
      "Content-Type": "application/json",
      Connection: "close",
    };
    const reply = await fetch(url, { method, headers, body: method === "GET" ? null : await request.text() });
    const text = await reply.text();
    if (!reply.ok) this.ledger.refusals.push(`${reply.status} ${text.slice(0, 300)}`);
    return new Response(text, { status: reply.status });
  }

  /** Bring the network back, and let every tab save and then catch up. */
  async settle(): Promise<Session[]> {
    for (const tab of [...this.tabs, ...this.tabs]) {
      tab.isOffline = false;
      await tab.drain();
      if (tab.session) void tab.session.sync();
      else tab.reload();
      await tab.drain();
    }
    return this.tabs.map(({ session }) => session as Session);
  }

  /** What a page that opens now, in another browser, is given. */
  async openAfresh(): Promise<Session> {
    const session = await Session.open(
      this.server((request) => this.ask(request)),
      () => new FakeShelf(),
    );
    await session.sync();
    session.close();
    return session;
  }
}
