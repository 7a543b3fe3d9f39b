import { execute } from "../../src/host/effects.ts";
import { charts } from "../../src/machines/charts.ts";
import type { Store } from "../../src/relay/store/store.ts";
import { Acceptance } from "./acceptance.ts";
import { type Disk, newDisk } from "./disk.ts";
import { Hubs } from "./hub.ts";
import type { Mutant } from "./mutants.ts";
import { FakeOpenCode } from "./opencode.ts";
import { type Random, randomOf } from "./random.ts";
import { Referee } from "./referee.ts";
import type { Blow, Scenario } from "./scenario.ts";
import { Life, Timeline } from "./time.ts";

const MINUTE = 60_000;

/** One machine: its processes, its disk, and the blows that fall on them. */
export class World {
  readonly scenario: Scenario;
  readonly store: Store;
  readonly disk: Disk;
  readonly random: Random;
  readonly timeline: Timeline;
  /** The clock of users and peers, who do not crash. */
  readonly outside: Life;
  readonly hubs = new Hubs(this);
  readonly referee = new Referee(this);
  readonly acceptance = new Acceptance(this);
  readonly charts;
  readonly execute: typeof execute;
  readonly trace: string[] = [];
  /** How often each kind of fault has happened. */
  readonly faults: Record<string, number> = {};
  /** The states of runs, and the answers of the host, that have come up. */
  readonly reached = new Set<string>();
  /** The states in which a run was when a process was killed. */
  readonly crashedIn = new Set<string>();
  readonly points = { commit: 0, effect: 0 };
  /** The living ones, oldest first. */
  opencodes: FakeOpenCode[] = [];
  diskIsFull = false;
  /** Set for the audit, on which no blow falls. */
  isOver = false;
  /** Bounded, so that every run can finish. */
  mishapsLeft: number;
  /** The mishaps that a role in a directory has with its next prompts. */
  readonly habits = new Map<string, object[]>();
  hasJustFlaked = false;
  /** Called when a host first begins an effect of a run. */
  onEffect = (_type: string, _runId: string) => {};
  readonly #stateOfRun = new Map<string, string>();

  constructor(scenario: Scenario, store: Store, disk = newDisk(scenario), mutant: Mutant = {}) {
    this.scenario = scenario;
    this.store = store;
    this.disk = disk;
    this.random = randomOf(scenario.seed);
    this.timeline = new Timeline(disk.now);
    this.outside = new Life(this.timeline);
    this.charts = { ...charts, ...mutant.charts };
    this.execute = mutant.execute ?? execute;
    this.mishapsLeft = scenario.modelFaults > 0 ? 5 : 0;
  }

  log(line: string) {
    this.trace.push(`${(this.timeline.elapsed / 1000).toFixed(3).padStart(9)} ${line}`);
  }

  note(fault: string) {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
    this.log(`! ${fault}`);
    return true;
  }

  /** Whether it happens this time. */
  mishap(what: string) {
    if (this.scenario.mishaps.includes(what) && !this.faults[what]) return this.note(what);
    if (this.mishapsLeft === 0 || !this.random.chance(0.2)) return false;
    this.mishapsLeft -= 1;
    return this.note(what);
  }

  /** Somebody opens OpenCode, and opens it again a while after it has gone. */
  openOpenCode(reloaded?: FakeOpenCode) {
    const opencode = new FakeOpenCode(this, reloaded?.pid ?? ++this.disk.lastId, reloaded);
    this.log(`OpenCode ${opencode.pid} starts`);
    this.opencodes.push(opencode);
    opencode.life.onEnd(() => {
      if (!this.opencodes.includes(opencode)) return;
      this.log(`OpenCode ${opencode.pid} has ended`);
      this.opencodes = this.opencodes.filter((each) => each !== opencode);
      const awayMs = this.random.chance(0.15) ? 15 * MINUTE : this.random.between(100, 10_000);
      this.outside.after(awayMs, () => this.openOpenCode());
    });
    return opencode;
  }

  /** A point at which a blow may fall. */
  pass(side: "commit" | "effect", opencode = this.opencodes[0]) {
    if (this.isOver) return;
    const blow = this.scenario.blows[side].get(++this.points[side]);
    if (blow) this.#strike(blow, opencode);
  }

  /** A run has entered a state, or a host has done one of its jobs. */
  passMilestone() {
    if (!this.isOver && this.scenario.crashesEverywhere) this.#strike("kill both", this.opencodes[0]);
  }

  runIsIn(runId: string, state: string) {
    // Crashes themselves lead to these.
    if (["blocker.host", "paused", this.#stateOfRun.get(runId)].includes(state)) return;
    this.#stateOfRun.set(runId, state);
    this.reached.add(state);
    this.passMilestone();
  }

  /** After a reload the process lives on, with a new host in it. */
  async #dispose(opencode: FakeOpenCode, reloads: boolean) {
    if (opencode.isQuitting) return;
    await opencode.dispose(reloads && this.random.chance(0.5) ? "the project" : "everything");
    if (!reloads) return opencode.life.end();
    this.opencodes = this.opencodes.filter((each) => each !== opencode);
    const { life } = this.openOpenCode(opencode);
    life.onEnd(() => opencode.life.end());
    opencode.life.onEnd(() => life.end());
  }

  #strike(blow: Blow, opencode: FakeOpenCode | undefined) {
    this.note(blow);
    if (blow.startsWith("kill")) for (const state of this.#stateOfRun.values()) this.crashedIn.add(state);
    if (blow === "kill hub" || blow === "kill both") this.hubs.kill();
    if (blow === "kill OpenCode" || blow === "kill both") opencode?.life.end();
    if (blow === "quit OpenCode" || blow === "reload OpenCode")
      opencode?.life.after(0, () => this.#dispose(opencode, blow === "reload OpenCode"));
    if (blow === "sleep") this.timeline.suspend(120 * MINUTE);
    if (blow !== "fill disk") return;
    this.diskIsFull = true;
    this.outside.after(this.random.pick([0, 500, 20_000]), () => {
      this.diskIsFull = false;
    });
  }
}
