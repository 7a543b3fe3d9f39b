import { type Script, startScriptedModel } from "../../src/cli/demo/scripted-model.ts";
import { say } from "../../src/cli/demo/scripted-model-reply.ts";
import type { ModelRequest } from "../../src/cli/demo/scripted-model-request.ts";
import type { Driver } from "../../tests/rig/drivers/driver.ts";
import { translateReply } from "../../tests/rig/drivers/index.ts";
import type { Scope } from "./scope.ts";

/** Those of the default workflow. */
export const roles = ["planner", "implementer", "reviewer"] as const;
export type Role = (typeof roles)[number];

/** A request, with the moments on this process's clock at which it came and its last token left. */
export interface Exchange {
  readonly request: ModelRequest;
  readonly role: Role | undefined;
  readonly askedAt: number;
  answeredAt?: number;
}

export interface Model {
  readonly url: string;
  /** The version of OpenCode for which it words its tool calls. */
  readonly driver: Driver;
  /** Replaces the script, and returns a list that grows with its exchanges. */
  play(script?: Script): readonly Exchange[];
}

export function roleOf({ system }: ModelRequest): Role | undefined {
  return roles.find((role) => system.includes(`You are the ${role}`));
}

export async function startModel(scope: Scope, driver: Driver): Promise<Model> {
  const agreeable: Script = () => say("OK");
  let script = agreeable;
  let exchanges: Exchange[] = [];
  const recorded: Script = async (request) => {
    const exchange: Exchange = { request, role: roleOf(request), askedAt: performance.now() };
    exchanges.push(exchange);
    const reply = await script(request);
    exchange.answeredAt = performance.now();
    return translateReply(driver, reply);
  };
  const options = { title: recorded, compaction: recorded, onError: console.error };
  const { url, stop } = await startScriptedModel(recorded, options);
  scope.defer(stop);
  return {
    url,
    driver,
    play(next = agreeable) {
      script = next;
      exchanges = [];
      return exchanges;
    },
  };
}
