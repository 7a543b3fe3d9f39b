import { RelayError } from "../../src/contract/errors.ts";
import { Transaction } from "../../src/relay/engine/transaction.ts";
import { createRelay, type Relay } from "../../src/relay/relay.ts";
import type { Store } from "../../src/relay/store/store.ts";
import { Life, never } from "./time.ts";
import type { World } from "./world.ts";

export interface HubProcess {
  life: Life;
  relay: Relay;
}

/** The real relay, started again on the same store whenever a client finds it dead. */
export class Hubs {
  /** How many have begun, and how many are open, so that the simulation can tell when the hub is at rest. */
  transactions = 0;
  inTransaction = 0;
  current: HubProcess | undefined;
  readonly #world: World;
  #starting: Promise<HubProcess> | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  reach(): Promise<HubProcess> {
    this.#starting ??= this.#start();
    return this.#starting;
  }

  kill() {
    this.current?.life.end();
  }

  async #start(): Promise<HubProcess> {
    const { timeline, random, referee, charts } = this.#world;
    await this.#world.outside.sleep(random.between(200, 3000));
    this.#world.log("hub starts");
    const life = new Life(timeline);
    const relay = createRelay({
      store: this.#mortalStore(life),
      clock: life,
      log: { error: (details, message) => referee.hubComplained(details, message) },
      isAlive: (pid) => this.#world.opencodes.some((each) => each.pid === pid),
      charts,
    });
    relay.engine.onCommit((commit) => referee.committed(commit));
    const hub = { life, relay };
    this.current = hub;
    await new Promise<void>((resolve) => {
      life.onEnd(() => {
        this.#starting = undefined;
        resolve();
      });
      relay.start().then(resolve, (err) => {
        referee.hubComplained({ err }, "The hub could not start");
        life.end();
      });
    });
    return hub;
  }

  /**
   * A hub that dies before a commit loses the transaction. One that dies after it never hears that it held, so the
   * referee is told here.
   */
  #mortalStore(life: Life): Store {
    const world = this.#world;
    const transaction = async (work) => {
      this.transactions += 1;
      this.inTransaction += 1;
      const outcome = world.store.transaction(async (db, prepared) => {
        const result = life.isAlive ? await work(db, prepared) : undefined;
        if (life.isAlive) world.pass("commit");
        if (!life.isAlive) throw new Error("The hub was killed.");
        if (world.diskIsFull) throw new RelayError("STORAGE_FAILED", "The disk is full.");
        return result;
      });
      await outcome.then(
        (result) => {
          world.pass("commit");
          if (!life.isAlive && result instanceof Transaction) world.referee.committed(result.summary());
        },
        () => {},
      );
      this.inTransaction -= 1;
      return life.isAlive ? outcome : never();
    };
    return { ...world.store, transaction };
  }
}
