import { charts } from "../../src/machines/charts.ts";
import { chartOf } from "../../src/relay/engine/snapshots.ts";
import { present } from "../../src/relay/runs/view/announcements.ts";

/** Every transition that any actor of this test file has taken. */
const taken = new Set();

/** Read from the chart's own definition, so that a new transition cannot go unnoticed. */
export function transitionsNotTaken(chart) {
  const below = (node) => [node, ...Object.values(node.states).flatMap(below)];
  return below(chart.root).flatMap((node) =>
    [...node.transitions, ["always", node.always ?? []]].flatMap(([event, transitions]) =>
      transitions.flatMap((each, index) => (taken.has(each) ? [] : [`${node.id}: ${event}[${index}]`])),
    ),
  );
}

/** The engine without a database: it wires the charts together through their commands and timers. */
export class Actors {
  now = Date.parse("2030-01-01T00:00:00Z");
  snapshots = new Map();
  timers = new Map();
  outbox = new Map();
  /** Every effect that was ever asked for, and every remark in the journal. */
  effects = [];
  notes = [];
  #commands = [];
  #messages = [];

  /** False if the event changed nothing. */
  send(id, event) {
    const changed = this.#deliver({ type: "tell", to: id, event });
    this.#follow();
    return changed;
  }

  spawn(machine, id, input) {
    this.#deliver({ type: "spawn", machine, id, input });
    this.#follow();
  }

  #follow() {
    for (let count = 0; this.#messages.length > 0; count++) {
      if (count > 1000) throw new Error("The actors keep telling each other things.");
      this.#deliver(this.#messages.shift());
    }
  }

  #deliver(message) {
    const id = message.to ?? message.id;
    const before = this.snapshots.get(id);
    if (Boolean(before) === (message.type === "spawn")) return false;
    const stamped = { ...JSON.parse(JSON.stringify(message.event ?? message.input)), at: this.now };
    const after = before
      ? before.machine.transition(before, stamped, this.#scopeOf(id))
      : chartOf(charts, message.machine, stamped).getInitialSnapshot(this.#scopeOf(id), stamped);
    if (after.status === "error") throw after.error;
    this.snapshots.set(id, after);
    for (const command of this.#commands.splice(0))
      for (const each of command.type === "announce"
        ? present(after.context, command.announcement)
        : [command])
        this.#carryOut(each);
    return after !== before;
  }

  /** What XState's pure `transition` passes, and an inspector, since only that is told which transitions fire. */
  #scopeOf(id) {
    return {
      self: {},
      system: {
        _sendInspectionEvent({ _transitions = [] }) {
          for (const transition of _transitions) taken.add(transition);
        },
      },
      actionExecutor: ({ type, params }) => {
        if (type === "xstate.emit") this.#commands.push(params.event);
        if (type === "xstate.cancel") this.timers.delete(`${id} ${params.sendId}`);
        if (type === "xstate.raise")
          this.timers.set(`${id} ${params.id}`, { id, event: params.event, dueAt: this.now + params.delay });
      },
    };
  }

  #carryOut(command) {
    if (command.type === "execute") {
      const effect = { key: command.key, ...command.effect, halted: false };
      this.outbox.set(effect.key, effect);
      this.effects.push(effect);
    } else if (command.type === "halt") {
      if (this.outbox.has(command.key)) this.outbox.get(command.key).halted = true;
    } else if (command.type === "note") this.notes.push(command);
    else this.#messages.push(command);
  }
}
